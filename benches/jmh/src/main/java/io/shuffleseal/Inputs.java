package io.shuffleseal;

import java.nio.ByteBuffer;
import java.util.Random;

/** Seeded inputs for the benchmarks. */
final class Inputs {
  private static final int LONGEST_CLUSTER = 200;

  private Inputs() {}

  /**
   * Enough inputs that no branch predictor learns them, and a power of two of them.
   *
   * @param density the percentage of non-empty partitions, or {@code clustered} for alternating
   *     runs
   */
  static long[][] rotation(int partitions, String density) {
    Random random = new Random(partitions);
    long[][] inputs =
        new long[Math.max(4, Integer.highestOneBit(65_536 / Math.max(partitions, 16)))][];
    for (int i = 0; i < inputs.length; i++) {
      inputs[i] = lengths(random, partitions, density);
    }
    return inputs;
  }

  static long[] lengths(Random random, int partitions, String density) {
    boolean clustered = density.equals("clustered");
    int percent = clustered ? 50 : Integer.parseInt(density);
    long[] lengths = new long[partitions];
    boolean nonEmpty = random.nextBoolean();
    for (int partition = 0; partition < partitions; ) {
      nonEmpty = clustered ? !nonEmpty : random.nextInt(100) < percent;
      int end =
          Math.min(partitions, partition + (clustered ? 1 + random.nextInt(LONGEST_CLUSTER) : 1));
      for (; partition < end; partition++) {
        lengths[partition] = nonEmpty ? 1 + random.nextInt(1 << 20) : 0;
      }
    }
    return lengths;
  }

  static byte[] compressedSizes(long[] lengths) {
    byte[] sizes = new byte[lengths.length];
    for (int i = 0; i < sizes.length; i++) {
      sizes[i] = (byte) (Long.SIZE - Long.numberOfLeadingZeros(lengths[i]));
    }
    return sizes;
  }

  static byte[] index(long[] lengths) {
    ByteBuffer index = ByteBuffer.allocate((lengths.length + 1) * Long.BYTES).putLong(0);
    long offset = 0;
    for (long length : lengths) {
      offset += length;
      index.putLong(offset);
    }
    return index.array();
  }
}
