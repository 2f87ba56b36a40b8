package io.shuffleseal.spark.internal.blocks;

import io.shuffleseal.BlockSealer;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Locale;
import java.util.zip.Checksum;
import org.apache.spark.SparkEnv;
import org.apache.spark.network.shuffle.checksum.ShuffleChecksumHelper;

/** Seals the blocks of a data file that has no room for trailers, by moving them up in place. */
final class FileSealer {
  private static final int CHUNK = 128 << 10;
  private static final ThreadLocal<ByteBuffer> INPUT =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(CHUNK));
  private static final ThreadLocal<ByteBuffer> OUTPUT =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(2 * CHUNK));

  private final FileChannel file;
  private final ByteBuffer input = INPUT.get();

  /** Holds the bytes that cannot be written yet, since they would overwrite unread ones. */
  private final ByteBuffer output;

  private long readUpTo;
  private long writtenUpTo;

  private FileSealer(FileChannel file, long blocks) {
    this.file = file;
    int room = Math.toIntExact(CHUNK + blocks * BlockSealer.TRAILER_LENGTH);
    output = room <= OUTPUT.get().capacity() ? OUTPUT.get() : ByteBuffer.allocate(room);
    output.clear();
    input.limit(0);
  }

  /**
   * Adds the trailers to {@code lengths} as well.
   *
   * @param checksums Spark's, which are made anew to fit the sealed bytes; none if it keeps none
   */
  static void seal(File data, long[] lengths, long[] checksums, MapSeals seals) throws IOException {
    long blocks = Arrays.stream(lengths).filter(length -> length != 0).count();
    if (blocks == 0) {
      return;
    }
    Checksum sparks = checksums.length == 0 ? null : newSparksChecksum();
    try (FileChannel file =
        FileChannel.open(data.toPath(), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      new FileSealer(file, blocks).sealAll(lengths, checksums, sparks, seals);
    }
    Sealing.addTrailers(lengths);
  }

  private static Checksum newSparksChecksum() {
    String algorithm = SparkEnv.get().conf().get("spark.shuffle.checksum.algorithm", "ADLER32");
    return ShuffleChecksumHelper.getChecksumByAlgorithm(algorithm.toUpperCase(Locale.ROOT));
  }

  private void sealAll(long[] lengths, long[] checksums, Checksum sparks, MapSeals seals)
      throws IOException {
    BlockSealer block = new BlockSealer();
    byte[] copy = new byte[sparks == null ? 0 : CHUNK];
    boolean isFirst = true;
    for (int partition = 0; partition < lengths.length; partition++) {
      for (long left = lengths[partition]; left > 0; ) {
        ByteBuffer piece = nextPiece(left);
        int count = piece.remaining();
        left -= count;
        if (sparks != null) {
          piece.duplicate().get(copy, 0, count);
          sparks.update(copy, 0, count);
        }
        if (isFirst) {
          writtenUpTo += count; // The first block stays where it is.
        } else {
          output.put(piece.duplicate());
        }
        block.update(piece);
      }
      byte[] trailer = seals.finish(partition, block);
      output.put(trailer);
      isFirst &= trailer.length == 0;
      if (sparks != null) {
        sparks.update(trailer, 0, trailer.length);
        checksums[partition] = sparks.getValue();
        sparks.reset();
      }
    }
    write(output.position());
  }

  private ByteBuffer nextPiece(long wanted) throws IOException {
    if (!input.hasRemaining()) {
      write((int) Math.min(output.position(), readUpTo - writtenUpTo));
      input.clear();
      if (file.read(input, readUpTo) < 0) {
        throw new EOFException(
            "a map's data file ends at byte " + readUpTo + ", before its blocks");
      }
      readUpTo += input.flip().limit();
    }
    ByteBuffer piece = input.duplicate();
    piece.limit(piece.position() + (int) Math.min(wanted, piece.remaining()));
    input.position(piece.limit());
    return piece;
  }

  private void write(int count) throws IOException {
    int held = output.position();
    output.flip().limit(count);
    while (output.hasRemaining()) {
      writtenUpTo += file.write(output, writtenUpTo);
    }
    output.limit(held);
    output.compact();
  }
}
