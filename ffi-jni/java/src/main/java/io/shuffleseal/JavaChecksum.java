package io.shuffleseal;

import static io.shuffleseal.NonEmptyChecksum.MAX_PARTITIONS;

import java.nio.ByteBuffer;

/** The checksum in plain Java, with the kernel's values and errors. Results are {@link Packed}. */
final class JavaChecksum {
  private JavaChecksum() {}

  static long ofLengths(long[] lengths, Algorithm algorithm) {
    Digest digest = digest(lengths.length, algorithm);
    for (int partition = 0; partition < lengths.length; partition++) {
      digest.addUnlessZero(partition, lengths[partition]);
    }
    return digest.finish();
  }

  static long ofBytes(Source source, ByteBuffer buffer, int partitions, Algorithm algorithm) {
    // A slice starts at 0, is big-endian, and leaves the caller's position alone.
    ByteBuffer bytes = buffer.slice();
    switch (source) {
      case COMPRESSED_SIZES:
        return ofCompressedSizes(bytes, algorithm);
      case EMPTY_BLOCKS:
        return EmptyBlocks.checksum(bytes, partitions, digest(partitions, algorithm));
      case INDEX:
        return ofIndex(bytes, algorithm);
    }
    throw new AssertionError(source);
  }

  private static long ofCompressedSizes(ByteBuffer sizes, Algorithm algorithm) {
    Digest digest = digest(sizes.limit(), algorithm);
    for (int partition = 0; partition < sizes.limit(); partition++) {
      digest.addUnlessZero(partition, sizes.get(partition));
    }
    return digest.finish();
  }

  private static long ofIndex(ByteBuffer index, Algorithm algorithm) {
    int size = index.limit();
    if (size == 0) {
      throw new IllegalArgumentException("the index is empty: expected at least one 8-byte offset");
    }
    if (size % Long.BYTES != 0) {
      throw new IllegalArgumentException(
          "the index has " + size + " bytes, which is not a multiple of 8");
    }
    long previous = index.getLong(0);
    if (previous != 0) {
      throw new IllegalArgumentException("the index starts at offset " + previous + ": expected 0");
    }
    int partitions = size / Long.BYTES - 1;
    Digest digest = digest(partitions, algorithm);
    for (int entry = 1; entry <= partitions; entry++) {
      long offset = index.getLong(entry * Long.BYTES);
      if (offset < previous) {
        throw new IllegalArgumentException(
            "the index decreases at entry "
                + entry
                + ": offset "
                + offset
                + " follows "
                + previous);
      }
      digest.addUnlessZero(entry - 1, offset - previous);
      previous = offset;
    }
    return digest.finish();
  }

  private static Digest digest(int partitions, Algorithm algorithm) {
    if (partitions > MAX_PARTITIONS) {
      throw new IllegalArgumentException(
          partitions + " partitions are more than the limit of " + MAX_PARTITIONS);
    }
    return new Digest(algorithm, partitions);
  }
}
