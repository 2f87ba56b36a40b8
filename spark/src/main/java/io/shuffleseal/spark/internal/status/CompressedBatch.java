package io.shuffleseal.spark.internal.status;

import io.shuffleseal.internal.NativeLibrary;
import java.nio.ByteBuffer;
import org.apache.spark.scheduler.CompressedMapStatus;
import org.apache.spark.scheduler.MapStatus;

/**
 * Verifies many {@code CompressedMapStatus}es in one native call. They are so short that, one at a
 * time, the calls cost more than the hashing. For one thread.
 */
final class CompressedBatch {
  static final int CAPACITY = Long.SIZE;

  /** Keeps the pin short. Spark's default is to use this kind of status up to 2,000. */
  private static final int MAX_PARTITIONS = 4_096;

  /** A record is the map's index, its id and Spark's checksumValue, and then the stored bytes. */
  private static final int FIELD_BYTES = Integer.BYTES + 2 * Long.BYTES;

  private static final int STAMP_BYTES = 9;

  private final int shuffleId;
  private final int partitions;
  private final byte[][] stored = new byte[CAPACITY][];
  private ByteBuffer records;

  /** Keeps the JIT from dropping the loads that fetch a short status's cache lines. */
  @SuppressWarnings("UnusedVariable")
  private int touched;

  CompressedBatch(int shuffleId, int partitions) {
    this.shuffleId = shuffleId;
    this.partitions = partitions;
  }

  /**
   * Sets bit {@code i} if the status of map {@code from + i} is found intact. Any other status is
   * left for the caller to verify alone. The first call must have the longest range.
   */
  long findIntact(MapStatus[] statuses, int from, int to) {
    if (partitions > MAX_PARTITIONS || !NativeLibrary.isUsable()) {
      return 0;
    }
    int storedBytes = partitions + STAMP_BYTES;
    int recordBytes = FIELD_BYTES + storedBytes;
    // A loop this short lets the CPU wait for the memory of many statuses at once.
    long packed = 0;
    for (int mapIndex = from; mapIndex < to; mapIndex++) {
      MapStatus status = statuses[mapIndex];
      byte[] sizes =
          status instanceof CompressedMapStatus
              ? CompressedLayout.sizes((CompressedMapStatus) status)
              : null;
      if (sizes != null && sizes.length == storedBytes) {
        stored[mapIndex - from] = sizes;
        packed |= 1L << (mapIndex - from);
        touched |=
            sizes[storedBytes / 4]
                | sizes[storedBytes / 2]
                | sizes[storedBytes / 4 * 3]
                | sizes[storedBytes - 1];
      }
    }
    if (packed == 0) {
      return 0;
    }
    if (records == null) {
      records = ByteBuffer.allocate((to - from) * recordBytes);
    }
    for (long rest = packed; rest != 0; rest &= rest - 1) {
      int slot = Long.numberOfTrailingZeros(rest);
      MapStatus status = statuses[from + slot];
      int at = slot * recordBytes;
      records.putInt(at, from + slot).putLong(at + Integer.BYTES, status.mapId());
      records.putLong(
          at + Integer.BYTES + Long.BYTES, CompressedLayout.INSTANCE.checksumValue(status));
      System.arraycopy(stored[slot], 0, records.array(), at + FIELD_BYTES, storedBytes);
    }
    // A slot that was skipped still holds an earlier record, whose verdict must not count.
    return packed & NativeStatus.verifyBatch(records.array(), to - from, shuffleId, partitions);
  }
}
