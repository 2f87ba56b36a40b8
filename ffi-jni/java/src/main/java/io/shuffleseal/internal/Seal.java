package io.shuffleseal.internal;

import java.nio.ByteBuffer;

/**
 * A seal is the CRC32 of a header and then the sizes. This is Java's one definition of the header.
 */
public final class Seal {
  /** How a status keeps its sizes. The ordinals are under the seal. */
  public enum Shape {
    LENGTHS,
    COMPRESSED_SIZES,
    EMPTY_BLOCKS
  }

  private static final int FIELD_BYTES = 25;

  private Seal() {}

  public static int headerLength(int stampLength, int extraLength) {
    return stampLength - Integer.BYTES + FIELD_BYTES + extraLength;
  }

  /**
   * Appends the header to a big-endian buffer.
   *
   * @param stamp holds the stamp from {@code stampOffset} to its end. The seal in it is not read.
   */
  public static void putHeader(
      ByteBuffer out,
      byte[] stamp,
      int stampOffset,
      int shuffleId,
      int mapIndex,
      long mapId,
      Shape shape,
      int partitions,
      byte[] extra) {
    out.put(stamp, stampOffset, stamp.length - stampOffset - Integer.BYTES);
    out.putInt(shuffleId).putInt(mapIndex).putLong(mapId);
    out.put((byte) shape.ordinal()).putInt(partitions).putInt(extra.length).put(extra);
  }
}
