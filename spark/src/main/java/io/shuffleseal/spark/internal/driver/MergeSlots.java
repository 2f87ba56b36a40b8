package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.hooks.HookedShuffleStatus;
import io.shuffleseal.spark.internal.status.MergeTags;
import java.util.BitSet;
import org.apache.spark.scheduler.MergeStatus;

/**
 * As {@link MapSlots}, for the merge statuses of push-based shuffle. A damaged one is never
 * rebuilt: without it, readers fetch the maps' own blocks.
 */
final class MergeSlots {
  private final HookedShuffleStatus record;
  private final boolean mayEdit;
  private final MergeStatus[] live;
  private final int[] tags;
  private final BitSet damaged = new BitSet();
  private BitSet fresh = new BitSet();

  MergeSlots(HookedShuffleStatus record, boolean mayEdit) {
    this.record = record;
    this.mayEdit = mayEdit;
    this.live = record.mergeStatuses();
    this.tags = new int[live.length];
  }

  int[] tags() {
    return tags;
  }

  void merged(int partition, MergeStatus status) {
    tags[partition] = MergeTags.of(status, partition);
    damaged.clear(partition);
  }

  /** Returns whether it found new damage. */
  boolean examine() {
    boolean found = false;
    for (int partition = 0; partition < live.length; partition++) {
      if (!damaged.get(partition) && MergeTags.of(live[partition], partition) != tags[partition]) {
        found = true;
        damaged.set(partition);
        fresh.set(partition);
        if (mayEdit) {
          live[partition] = MergeTags.standIn();
          record.invalidateSerializedMergeOutputStatusCache();
        }
      }
    }
    return found;
  }

  /** The partitions that have been found damaged since the last call. */
  BitSet takeFresh() {
    BitSet taken = fresh;
    fresh = new BitSet();
    return taken;
  }

  boolean hasDamage() {
    return !damaged.isEmpty();
  }

  /** Has Spark forget the damaged statuses. */
  void withdraw() {
    for (int partition : damaged.stream().toArray()) {
      live[partition] = MergeTags.standIn();
      record.removeMergeResult(partition, live[partition].location());
    }
  }
}
