package io.shuffleseal.retry;

import java.io.Serializable;

/**
 * The widths of a block id's fields: from high to low, sequence number, partition and task attempt
 * id. The ids are Uniffle's, bit for bit.
 */
public final class BlockLayout implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Uniffle's default: 18, 24 and 21 bits. */
  public static final BlockLayout DEFAULT = new BlockLayout(18 << 16 | 24 << 8 | 21);

  /** One width in each of the three low bytes. */
  private final int widths;

  private BlockLayout(int widths) {
    this.widths = widths;
  }

  /** A layout whose fields have 1 to 31 bits each, and 63 in all. */
  public static BlockLayout of(int sequenceBits, int partitionBits, int taskBits) {
    RetryNative.require();
    return new BlockLayout(RetryNative.layout(sequenceBits, partitionBits, taskBits));
  }

  /**
   * The layout that Uniffle derives from {@code spark.rss.blockId.maxPartitions}, {@code
   * spark.task.maxFailures} and {@code spark.speculation}.
   */
  public static BlockLayout forSpark(int maxPartitions, int maxFailures, boolean speculation) {
    RetryNative.require();
    return new BlockLayout(RetryNative.layoutForSpark(maxPartitions, maxFailures, speculation));
  }

  /** The width of the sequence number. */
  public int sequenceBits() {
    return widths >> 16;
  }

  /** The width of the partition. */
  public int partitionBits() {
    return (widths >> 8) & 0xFF;
  }

  /** The width of the task attempt id. */
  public int taskBits() {
    return widths & 0xFF;
  }

  /**
   * Packs a block id.
   *
   * @throws StageRetryException {@code ID_OVERFLOW}, if a value does not fit its field
   */
  public long blockId(long sequence, long partition, long taskAttemptId) {
    return RetryNative.blockId(toNative(), sequence, partition, taskAttemptId);
  }

  /** The sequence number in a block id. */
  public int sequence(long blockId) {
    return RetryNative.split(toNative(), blockId)[0];
  }

  /** The partition in a block id. */
  public int partition(long blockId) {
    return RetryNative.split(toNative(), blockId)[1];
  }

  /** The task attempt id in a block id. */
  public long taskAttemptId(long blockId) {
    return RetryNative.split(toNative(), blockId)[2];
  }

  /**
   * Uniffle's own task attempt id: the map index, followed by the attempt number. It repeats across
   * stage attempts, so it cannot be used with stage retry.
   *
   * @throws StageRetryException {@code ID_OVERFLOW}, if the settings rule out the attempt number,
   *     or the result does not fit
   */
  public long mapAttemptTaskId(
      int mapIndex, int attemptNumber, int maxFailures, boolean speculation) {
    return RetryNative.mapAttemptTaskId(
        toNative(), mapIndex, attemptNumber, maxFailures, speculation);
  }

  /** Also insists on the library, which a constant or a deserialized layout has not yet done. */
  int toNative() {
    RetryNative.require();
    return widths;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof BlockLayout && ((BlockLayout) other).widths == widths;
  }

  @Override
  public int hashCode() {
    return widths;
  }

  @Override
  public String toString() {
    return sequenceBits() + "/" + partitionBits() + "/" + taskBits();
  }
}
