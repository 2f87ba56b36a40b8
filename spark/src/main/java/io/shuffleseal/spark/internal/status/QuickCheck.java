package io.shuffleseal.spark.internal.status;

import io.shuffleseal.internal.Prefetch;
import io.shuffleseal.internal.SealChain;
import java.nio.ByteBuffer;
import java.util.BitSet;
import org.apache.spark.scheduler.CompressedMapStatus;
import org.apache.spark.scheduler.MapStatus;

/**
 * Tests only the seals of {@code CompressedMapStatus}es. Those statuses are so short that the
 * allocations and calls of a full check cost more than the hashing.
 */
final class QuickCheck {
  /** About as many statuses as a core can wait for at once. It divides 64. */
  private static final int GROUP = 16;

  private final int partitions;
  private final SealChain chain;
  private final Prefetch prefetch = new Prefetch();
  private final byte[] extra = new byte[Long.BYTES];
  private final ByteBuffer checksumValue = ByteBuffer.wrap(extra);

  // The candidates of one group. Each is read from Spark's array once, as that may be changing.
  private final int[] mapIndices;
  private final MapStatus[] candidates;
  private final byte[][] stored;

  private QuickCheck(int shuffleId, int partitions, int groupSize) {
    this.partitions = partitions;
    chain = new SealChain(shuffleId, partitions, extra.length, groupSize);
    mapIndices = new int[groupSize];
    candidates = new MapStatus[groupSize];
    stored = new byte[groupSize][];
  }

  /**
   * Sets bit {@code i} if the status of map {@code from + i} is surely intact. A clear bit says
   * nothing: that status is missing, or needs the full check. Never throws.
   *
   * @param to excluded, and may lie past the last map
   */
  static BitSet findIntact(int shuffleId, int partitions, MapStatus[] statuses, int from, int to) {
    int end = statuses == null ? 0 : Math.min(to, statuses.length);
    if (partitions < 0 || partitions > SealChain.MAX_PARTITIONS || from < 0 || from >= end) {
      return new BitSet(0);
    }
    long[] intact = new long[(end - from - 1) / Long.SIZE + 1];
    QuickCheck check = new QuickCheck(shuffleId, partitions, Math.min(GROUP, end - from));
    for (int done = 0; done < end - from; done += GROUP) {
      int count = Math.min(GROUP, end - from - done);
      intact[done / Long.SIZE] |= check.sealed(statuses, from + done, count) << (done % Long.SIZE);
    }
    return BitSet.valueOf(intact);
  }

  /** Sets bit {@code i} if the seal of map {@code from + i} holds, for at most a group of maps. */
  private long sealed(MapStatus[] statuses, int from, int count) {
    int found = gather(statuses, from, from + count);
    prefetch.load(stored, 0, found, partitions);
    long added = 0;
    for (int slot = 0; slot < found; slot++) {
      MapStatus status = candidates[slot];
      checksumValue.putLong(0, CompressedLayout.INSTANCE.checksumValue(status));
      if (chain.add(stored[slot], mapIndices[slot], status.mapId(), extra)) {
        added |= 1L << (mapIndices[slot] - from);
      }
    }
    if (chain.finish()) {
      return added;
    }
    // The chain can't say which seal is broken.
    long sealed = 0;
    for (int i = 0; count > 1 && i < count; i++) {
      sealed |= sealed(statuses, from + i, 1) << i;
    }
    return sealed;
  }

  /** Takes the statuses that are of the right class and have more than sizes, and counts them. */
  private int gather(MapStatus[] statuses, int from, int to) {
    int count = 0;
    for (int mapIndex = from; mapIndex < to; mapIndex++) {
      MapStatus status = statuses[mapIndex];
      if (status != null && status.getClass() == CompressedMapStatus.class) {
        byte[] bytes = CompressedLayout.sizes((CompressedMapStatus) status);
        if (bytes != null && bytes.length > partitions) {
          mapIndices[count] = mapIndex;
          candidates[count] = status;
          stored[count++] = bytes;
        }
      }
    }
    return count;
  }
}
