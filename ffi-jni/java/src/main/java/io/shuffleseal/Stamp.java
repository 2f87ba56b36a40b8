package io.shuffleseal;

import io.shuffleseal.internal.StampFlags;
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
  private static final int EPOCH_OFFSET = 1 + Integer.BYTES;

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
    Algorithm algorithm = StampFlags.algorithm(stamp[0]);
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
    return isReadable(stamp) && StampFlags.hasEpoch(stamp[0])
        ? OptionalInt.of(intAt(stamp, EPOCH_OFFSET))
        : OptionalInt.empty();
  }

  private static boolean isReadable(byte[] stamp) {
    return stamp.length > 0 && StampFlags.isReadable(stamp[0], stamp.length);
  }

  private static byte[] encode(
      StatusView status, Algorithm algorithm, OptionalInt checksum, OptionalInt epoch) {
    ByteBuffer stamp = ByteBuffer.allocate(StampFlags.stampLength(epoch.isPresent()));
    stamp.put(StampFlags.of(algorithm, checksum.isPresent(), epoch.isPresent()));
    stamp.putInt(checksum.orElse(0));
    if (epoch.isPresent()) {
      stamp.putInt(epoch.getAsInt());
    }
    return stamp.putInt(status.seal(stamp.array())).array();
  }

  private static int intAt(byte[] stamp, int offset) {
    return ByteBuffer.wrap(stamp).getInt(offset);
  }
}
