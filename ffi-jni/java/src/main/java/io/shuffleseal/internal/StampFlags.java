package io.shuffleseal.internal;

import io.shuffleseal.Algorithm;

/** A stamp's first byte, which says what follows it. */
public final class StampFlags {
  private static final int VERSION_MASK = 0xF0;
  private static final int VERSION_1 = 0x10;
  private static final int HAS_EPOCH = 0x08;
  private static final int HAS_CHECKSUM = 0x04;
  private static final int ALGORITHM_MASK = 0x03;
  private static final Algorithm[] ALGORITHMS = Algorithm.values();

  private StampFlags() {}

  public static byte of(Algorithm algorithm, boolean hasChecksum, boolean hasEpoch) {
    int flags = (hasEpoch ? HAS_EPOCH : 0) | (hasChecksum ? HAS_CHECKSUM : 0);
    return (byte) (VERSION_1 | flags | algorithm.ordinal());
  }

  /** Whether a stamp that starts so is of a known version and algorithm, and has this length. */
  public static boolean isReadable(byte first, int length) {
    return (first & VERSION_MASK) == VERSION_1
        && (first & ALGORITHM_MASK) < ALGORITHMS.length
        && length == stampLength(hasEpoch(first));
  }

  /** Only for a stamp that {@link #isReadable}. */
  public static Algorithm algorithm(byte first) {
    return ALGORITHMS[first & ALGORITHM_MASK];
  }

  public static boolean hasEpoch(byte first) {
    return (first & HAS_EPOCH) != 0;
  }

  public static int stampLength(boolean hasEpoch) {
    return 1 + (hasEpoch ? 3 : 2) * Integer.BYTES;
  }
}
