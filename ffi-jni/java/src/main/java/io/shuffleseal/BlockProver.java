package io.shuffleseal;

import io.shuffleseal.BadBlockException.Fault;
import io.shuffleseal.internal.Trailer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Proves that bytes are just the sealed blocks that a reader expects, before it decodes any.
 *
 * <pre>{@code
 * long length = new BlockProver().prove(BlockSource.of(fetched), place);
 * // The payload is the first `length` bytes.
 * }</pre>
 *
 * <p>Each method throws {@link BadBlockException} for bad bytes, and passes on the exceptions of
 * its source. A prover can be used again, by one thread at a time.
 */
public final class BlockProver {
  private final BlockCrc crc = new BlockCrc();
  private final ByteBuffer trailer = ByteBuffer.allocate(Trailer.LENGTH);

  /** Its memory does not grow with the size of a block. */
  public BlockProver() {}

  /** Proves one block, and returns the length of its payload. */
  public long prove(BlockSource block, BlockPlace place) throws IOException {
    long length = readTrailer(block, block.size(), place);
    if (length != block.size() - Trailer.LENGTH) {
      throw new BadBlockException(Fault.WRONG_LENGTH, place);
    }
    checkCrc(block, 0, length, place);
    checkPlace(place);
    return length;
  }

  /**
   * Proves a batch whose blocks must be these, in this order.
   *
   * @return the lengths of the payloads, each of which is followed by its trailer
   */
  public long[] proveBatch(BlockSource batch, List<BlockPlace> places) throws IOException {
    long[] lengths = new long[places.size()];
    int left = lengths.length;
    for (long end = batch.size(); end > 0; end -= lengths[left] + Trailer.LENGTH) {
      BlockPlace place = left == 0 ? null : places.get(left - 1);
      long length = proveBytes(batch, end, place);
      if (place == null) {
        throw new BadBlockException(Fault.EXTRA_BLOCK, null);
      }
      checkPlace(place);
      lengths[--left] = length;
    }
    if (left > 0) {
      throw new BadBlockException(Fault.MISSING_BLOCK, places.get(left - 1));
    }
    return lengths;
  }

  /**
   * Proves a batch whose blocks must be these, in any order, as in a merged chunk of push-based
   * shuffle.
   *
   * @return the lengths of the payloads, in the order in which they are stored
   */
  public long[] proveInAnyOrder(BlockSource batch, List<BlockPlace> places) throws IOException {
    Map<Long, List<BlockPlace>> unmatched = new HashMap<>();
    for (BlockPlace place : places) {
      unmatched.computeIfAbsent(firstWord(place) >>> 8, any -> new ArrayList<>(1)).add(place);
    }
    long[] lengths = new long[places.size()];
    int left = lengths.length;
    for (long end = batch.size(); end > 0; end -= lengths[left] + Trailer.LENGTH) {
      long length = proveBytes(batch, end, null);
      long first = trailer.getLong(0);
      List<BlockPlace> fitting = unmatched.get(first >>> 8);
      if (left == 0 || (fitting != null && fitting.isEmpty())) {
        throw new BadBlockException(Fault.EXTRA_BLOCK, null);
      }
      if (fitting == null) {
        boolean isOfListedMap =
            places.stream().anyMatch(it -> Trailer.mapTag(firstWord(it)) == Trailer.mapTag(first));
        throw new BadBlockException(isOfListedMap ? Fault.OTHER_PARTITION : Fault.OTHER_MAP, null);
      }
      fitting.remove(fitting.size() - 1);
      lengths[--left] = length;
    }
    for (List<BlockPlace> missing : unmatched.values()) {
      if (!missing.isEmpty()) {
        throw new BadBlockException(Fault.MISSING_BLOCK, missing.get(0));
      }
    }
    return lengths;
  }

  /** Checks the block that ends here against its own trailer, and returns its payload's length. */
  private long proveBytes(BlockSource batch, long end, BlockPlace place) throws IOException {
    long length = readTrailer(batch, end, place);
    if (length > end - Trailer.LENGTH) {
      throw new BadBlockException(Fault.WRONG_LENGTH, place);
    }
    checkCrc(batch, end - Trailer.LENGTH - length, length, place);
    return length;
  }

  private long readTrailer(BlockSource source, long end, BlockPlace place) throws IOException {
    if (end < Trailer.LENGTH) {
      throw new BadBlockException(Fault.NO_TRAILER, place);
    }
    trailer.clear();
    while (trailer.hasRemaining()) {
      trailer.put(piece(source, end - trailer.remaining(), trailer.remaining()));
    }
    if (!Trailer.hasVersionMark(trailer.getLong(0))) {
      throw new BadBlockException(Fault.NO_TRAILER, place);
    }
    return Trailer.payloadLength(trailer.getLong(0), trailer.getLong(Long.BYTES));
  }

  private void checkCrc(BlockSource source, long start, long length, BlockPlace place)
      throws IOException {
    crc.reset();
    for (long done = 0; done < length; ) {
      ByteBuffer piece = piece(source, start + done, length - done);
      done += piece.remaining();
      crc.update(piece);
    }
    int covered = Trailer.LENGTH - Integer.BYTES;
    crc.update(trailer.array(), 0, covered);
    if (crc.value() != trailer.getInt(covered)) {
      throw new BadBlockException(Fault.DAMAGED, place);
    }
  }

  private void checkPlace(BlockPlace place) throws BadBlockException {
    long found = trailer.getLong(0);
    long expected = firstWord(place);
    if (Trailer.mapTag(found) != Trailer.mapTag(expected)) {
      throw new BadBlockException(Fault.OTHER_MAP, place);
    }
    if (Trailer.partition(found) != Trailer.partition(expected)) {
      throw new BadBlockException(Fault.OTHER_PARTITION, place);
    }
  }

  private static long firstWord(BlockPlace place) {
    return Trailer.firstWord(place.shuffleId(), place.mapId(), place.partition(), 0);
  }

  private static ByteBuffer piece(BlockSource source, long position, long length)
      throws IOException {
    ByteBuffer piece = source.read(position, length);
    if (!piece.hasRemaining() || piece.remaining() > length) {
      throw new IllegalStateException(
          "the source gave " + piece.remaining() + " bytes: expected 1 to " + length);
    }
    return piece;
  }
}
