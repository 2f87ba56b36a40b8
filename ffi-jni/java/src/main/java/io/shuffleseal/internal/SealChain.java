package io.shuffleseal.internal;

import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/**
 * Tests the seals of several statuses of compressed sizes with one CRC32. It allocates nothing for
 * a status. For one thread.
 *
 * <p>A CRC32 is fast on a long input, but starting and ending one costs more than hashing a short
 * status. So the statuses are hashed as one stream. After each come four bytes, made from its
 * stamped seal, which take the CRC back to its starting value if that seal is right. A wrong one
 * leaves a difference that no intact status after it can undo.
 *
 * <p>A seal covers the stamped checksum and the sizes. So this finds all the damage that {@code
 * Stamp.verify} does, but for one fault in 2^32, though it can't say what it found, or where.
 */
public final class SealChain {
  static {
    NativeLibrary.bind(SealChain.class, "crc32");
  }

  /** Keeps the copies and the pin short. Spark's default is to compress sizes up to 2,000. */
  public static final int MAX_PARTITIONS = 4_096;

  /**
   * The four bytes whose CRC32 is 0, as a little-endian number. By linearity, any message followed
   * by the XOR of this and its own CRC32 also has the CRC32 0, as the empty message has.
   */
  private static final int BACK_TO_START = 0x6DD90A9D;

  /** Whether an epoch is the right one is for {@code Stamp.verify} to say. */
  private static final int STAMP_BYTES = StampFlags.stampLength(/* hasEpoch= */ false);

  /** Keeps the buffer in the first-level cache. */
  private static final int MAX_BUFFERED = 16 * 1024;

  private final int shuffleId;
  private final int partitions;
  private final int bufferedPerStatus;
  private final byte[] buffered;
  private final ByteBuffer buffer;
  private boolean broken;

  /**
   * Starts an empty chain.
   *
   * @param partitions from 0 to {@link #MAX_PARTITIONS}
   * @param extraLength the number of extra bytes of every status
   * @param usualCount how many statuses to make room for. More may be added.
   */
  public SealChain(int shuffleId, int partitions, int extraLength, int usualCount) {
    this.shuffleId = shuffleId;
    this.partitions = partitions;
    bufferedPerStatus = Seal.headerLength(STAMP_BYTES, extraLength) + partitions + Integer.BYTES;
    int count = Math.max(1, Math.min(usualCount, MAX_BUFFERED / bufferedPerStatus));
    buffered = new byte[count * bufferedPerStatus];
    buffer = ByteBuffer.wrap(buffered);
  }

  /**
   * Adds a status, given as its sizes and then its stamp.
   *
   * @return false, having added nothing, unless there is a readable stamp without an epoch
   */
  public boolean add(byte[] stored, int mapIndex, long mapId, byte[] extra) {
    if (stored.length - STAMP_BYTES != partitions
        || !StampFlags.isReadable(stored[partitions], STAMP_BYTES)) {
      return false;
    }
    if (buffer.remaining() < bufferedPerStatus) {
      flush();
    }
    Seal.putHeader(
        buffer,
        stored,
        partitions,
        shuffleId,
        mapIndex,
        mapId,
        Seal.Shape.COMPRESSED_SIZES,
        partitions,
        extra);
    buffer.put(stored, 0, partitions);
    buffer.putInt(Integer.reverseBytes(stampedSeal(stored) ^ BACK_TO_START));
    return true;
  }

  /** Tells whether the seals of all the added statuses hold, and empties the chain. */
  public boolean finish() {
    flush();
    boolean holds = !broken;
    broken = false;
    return holds;
  }

  private void flush() {
    broken |= buffer.position() > 0 && crc32(buffered, buffer.position()) != 0;
    buffer.clear();
  }

  /** The library's CRC32 uses wider vectors than the JDK's does on a CPU without AVX-512. */
  private static int crc32(byte[] bytes, int length) {
    if (NativeLibrary.isLoaded()) {
      return nativeCrc32(bytes, length);
    }
    CRC32 crc = new CRC32();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }

  private static native int nativeCrc32(byte[] bytes, int length);

  private static int stampedSeal(byte[] stored) {
    int end = stored.length;
    return stored[end - 4] << 24
        | (stored[end - 3] & 0xFF) << 16
        | (stored[end - 2] & 0xFF) << 8
        | (stored[end - 1] & 0xFF);
  }
}
