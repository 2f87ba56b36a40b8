package io.shuffleseal;

import java.nio.ByteBuffer;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.Checksum;

/** Gathers partition indices in a buffer, and hashes a buffer at a time. */
final class Digest {
  private static final int MAX_BUFFERED = 512;

  private final Checksum hash;
  private final ByteBuffer indices;
  private int filled;
  private boolean present;

  Digest(Algorithm algorithm, int partitions) {
    hash =
        algorithm == Algorithm.CRC32
            ? new CRC32()
            : algorithm == Algorithm.ADLER32 ? new Adler32() : new Crc32c();
    indices = ByteBuffer.allocate(Math.min(partitions, MAX_BUFFERED) * Integer.BYTES);
  }

  /** Doesn't branch on the size, which no predictor could learn. */
  void addUnlessZero(int partition, long size) {
    indices.putInt(filled, partition);
    filled += (int) ((size | -size) >>> 63) * Integer.BYTES;
    if (filled == indices.capacity()) {
      flush();
    }
  }

  /** Returns the {@link Packed} checksum. */
  long finish() {
    flush();
    return present ? hash.getValue() : Packed.NONE;
  }

  @SuppressWarnings("ByteBufferBackingArray") // Allocated here, so the array starts at 0.
  private void flush() {
    hash.update(indices.array(), 0, filled);
    present |= filled > 0;
    filled = 0;
  }
}
