package io.shuffleseal.retry;

import java.util.ArrayList;
import java.util.List;

/** One record of a Uniffle index file, which says where a block lies in the data file beside it. */
public final class IndexRecord {
  /** The size of a stored record, in bytes. */
  public static final int SIZE = 40;

  private static final int FIELDS = 6;

  private final long offset;
  private final int length;
  private final int uncompressedLength;
  private final long crc;
  private final long blockId;
  private final long taskAttemptId;

  /** A record with these fields, in their stored order. */
  public IndexRecord(
      long offset, int length, int uncompressedLength, long crc, long blockId, long taskAttemptId) {
    this.offset = offset;
    this.length = length;
    this.uncompressedLength = uncompressedLength;
    this.crc = crc;
    this.blockId = blockId;
    this.taskAttemptId = taskAttemptId;
  }

  /**
   * Reads an index file. Part of a record at the end is left out: the file may still be growing.
   *
   * @throws StageRetryException {@code MALFORMED}, for a negative offset, length or id, other than
   *     task attempt id -1
   */
  public static List<IndexRecord> readAll(byte[] index) {
    RetryNative.require();
    long[] all = RetryNative.readIndex(index);
    List<IndexRecord> records = new ArrayList<>(all.length / FIELDS);
    for (int i = 0; i < all.length; i += FIELDS) {
      records.add(
          new IndexRecord(
              all[i], (int) all[i + 1], (int) all[i + 2], all[i + 3], all[i + 4], all[i + 5]));
    }
    return records;
  }

  /** The stored form. A record that {@link #readAll} would refuse is refused here. */
  public byte[] toBytes() {
    RetryNative.require();
    return RetryNative.writeIndexRecord(
        offset, length, uncompressedLength, crc, blockId, taskAttemptId);
  }

  /** Where the block starts in the data file. */
  public long offset() {
    return offset;
  }

  /** The block's stored length. */
  public int length() {
    return length;
  }

  /** The block's length before compression. */
  public int uncompressedLength() {
    return uncompressedLength;
  }

  /** The checksum of the stored bytes. */
  public long crc() {
    return crc;
  }

  /** The block id. */
  public long blockId() {
    return blockId;
  }

  /**
   * The id of the task attempt that wrote the block, or -1 if a server made it by merging others.
   */
  public long taskAttemptId() {
    return taskAttemptId;
  }
}
