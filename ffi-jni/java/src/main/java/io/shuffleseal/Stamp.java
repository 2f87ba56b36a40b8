package io.shuffleseal;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.OptionalInt;

/**
 * Makes and checks stamps: 9 bytes, or 13 with an epoch, that travel with a map's status and prove
 * that it is the one that the mapper made.
 *
 * <pre>{@code
 * StatusView status = StatusView.ofCompressedSizes(shuffleId, mapIndex, mapId, sizes, extra);
 * byte[] stamp = Stamp.make(partitionLengths, status, Algorithm.CRC32, OptionalInt.of(epoch));
 * // On the reducer, with a view of what arrived:
 * Verdict verdict = Stamp.verify(stamp, status, OptionalInt.of(currentEpoch));
 * }</pre>
 *
 * <p>Stamps are the same in Java, Rust and C, with or without the native library.
 */
public final class Stamp {
  private static final int VERSION_MASK = 0xF0;
  private static final int VERSION_1 = 0x10;
  private static final int HAS_EPOCH = 0x08;
  private static final int HAS_CHECKSUM = 0x04;
  private static final int ALGORITHM_MASK = 0x03;
  private static final int EPOCH_OFFSET = 1 + Integer.BYTES;
  private static final Algorithm[] ALGORITHMS = Algorithm.values();

  private Stamp() {}

  /**
   * Stamps a status, on the mapper.
   *
   * @param partitionLengths the true lengths of what the map wrote
   * @throws ChecksumMismatchException if the status already disagrees with the lengths
   * @throws IllegalArgumentException if the status's bitmap is malformed
   */
  public static byte[] make(
      long[] partitionLengths, StatusView status, Algorithm algorithm, OptionalInt epoch) {
    OptionalInt checksum = status.checksum(algorithm);
    NonEmptyChecksum.verify(partitionLengths, algorithm, checksum);
    return encode(status, algorithm, checksum, epoch);
  }

  /**
   * Checks a status against its stamp. Damage to either is a verdict, never an exception.
   *
   * @param stamp the stamp as it arrived; empty if there is none
   * @param epoch the epoch that the stamp must carry, or empty to accept any
   */
  public static Verdict verify(byte[] stamp, StatusView status, OptionalInt epoch) {
    if (!isReadable(stamp)) {
      return stamp.length == 0 ? Verdict.NO_STAMP : Verdict.DAMAGED_STAMP;
    }
    Algorithm algorithm = ALGORITHMS[stamp[0] & ALGORITHM_MASK];
    OptionalInt checksum;
    try {
      checksum = status.checksum(algorithm);
    } catch (IllegalArgumentException malformedBitmap) {
      return Verdict.DAMAGED_BLOCKS;
    }
    OptionalInt stamped = epochOf(stamp);
    byte[] fresh = encode(status, algorithm, checksum, stamped);
    if (Arrays.equals(stamp, fresh)) {
      return !epoch.isPresent() || epoch.equals(stamped) ? Verdict.INTACT : Verdict.STALE;
    }
    int sealOffset = stamp.length - Integer.BYTES;
    if (intAt(stamp, sealOffset) == intAt(fresh, sealOffset)) {
      return Verdict.DAMAGED_STAMP;
    }
    boolean sameChecksum = stamp[0] == fresh[0] && intAt(stamp, 1) == intAt(fresh, 1);
    return sameChecksum ? Verdict.DAMAGED_FIELDS : Verdict.DAMAGED_BLOCKS;
  }

  /** The epoch of a readable stamp that has one. Only {@link #verify} proves it. */
  public static OptionalInt epochOf(byte[] stamp) {
    return isReadable(stamp) && (stamp[0] & HAS_EPOCH) != 0
        ? OptionalInt.of(intAt(stamp, EPOCH_OFFSET))
        : OptionalInt.empty();
  }

  private static boolean isReadable(byte[] stamp) {
    return stamp.length > 0
        && (stamp[0] & VERSION_MASK) == VERSION_1
        && (stamp[0] & ALGORITHM_MASK) < ALGORITHMS.length
        && stamp.length == length((stamp[0] & HAS_EPOCH) != 0);
  }

  private static byte[] encode(
      StatusView status, Algorithm algorithm, OptionalInt checksum, OptionalInt epoch) {
    int flags = (epoch.isPresent() ? HAS_EPOCH : 0) | (checksum.isPresent() ? HAS_CHECKSUM : 0);
    ByteBuffer stamp = ByteBuffer.allocate(length(epoch.isPresent()));
    stamp.put((byte) (VERSION_1 | flags | algorithm.ordinal())).putInt(checksum.orElse(0));
    if (epoch.isPresent()) {
      stamp.putInt(epoch.getAsInt());
    }
    return stamp.putInt(status.seal(stamp.array(), stamp.position())).array();
  }

  private static int length(boolean hasEpoch) {
    return 1 + (hasEpoch ? 3 : 2) * Integer.BYTES;
  }

  private static int intAt(byte[] stamp, int offset) {
    return ByteBuffer.wrap(stamp).getInt(offset);
  }
}
