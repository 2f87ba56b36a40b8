package io.shuffleseal.spark.internal.blocks;

import io.shuffleseal.BlockPlace;
import io.shuffleseal.BlockSource;
import io.shuffleseal.internal.Trailer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.stream.LongStream;

/** Finds the trailers in a fetch that is bad, for {@code warn}, which passes its payloads on. */
final class Salvage {
  private Salvage() {}

  /**
   * Scans forwards, since the end may be cut off. A trailer is known by its length or by its map's
   * tag, so one that has a flipped bit is still found.
   *
   * @param map any place of the map that should have written the bytes
   * @return the lengths of the payloads
   */
  static long[] payloadLengths(BlockSource bytes, long expectedSize, BlockPlace map)
      throws IOException {
    long tagged = Trailer.firstWord(map.shuffleId(), map.mapId(), 0, 0) >>> 32;
    LongStream.Builder lengths = LongStream.builder();
    long first = 0;
    long second = 0;
    long start = 0;
    for (long position = 0; position < bytes.size(); ) {
      ByteBuffer piece = bytes.read(position, bytes.size() - position);
      while (piece.hasRemaining()) {
        first = first << 8 | second >>> 56;
        second = second << 8 | (piece.get() & 0xFF);
        long length = ++position - start - Trailer.LENGTH;
        boolean fitsLength =
            Trailer.hasVersionMark(first) && Trailer.payloadLength(first, second) == length;
        boolean fitsButForTag =
            Long.bitCount(first >>> 32 ^ tagged) <= 1
                && (first >>> 32 == tagged || Trailer.payloadLength(first, second) == length);
        if (length >= 0 && (fitsLength || fitsButForTag || position == expectedSize)) {
          lengths.add(length);
          start = position;
        }
      }
    }
    return (start < bytes.size() ? lengths.add(bytes.size() - start) : lengths).build().toArray();
  }
}
