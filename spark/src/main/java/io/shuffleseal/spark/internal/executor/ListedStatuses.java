package io.shuffleseal.spark.internal.executor;

import io.shuffleseal.spark.internal.blocks.ExecutorBlocks;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.MergeStatus;
import org.roaringbitmap.RoaringBitmap;

/** The statuses that a merged block is proven against. */
final class ListedStatuses implements ExecutorBlocks.Statuses {
  private final Copies copies;

  ListedStatuses(Copies copies) {
    this.copies = copies;
  }

  @Override
  public RoaringBitmap mergedMaps(int shuffleId, int partition) {
    Copy copy = copyOf(shuffleId);
    MergeStatus merged = copy == null || copy.merges == null ? null : copy.merges[partition];
    return merged == null ? null : merged.tracker();
  }

  @Override
  public MapStatus[] ofMaps(int shuffleId) {
    Copy copy = copyOf(shuffleId);
    return copy == null ? new MapStatus[0] : copy.statuses;
  }

  /** Without one the reader falls back to the maps' own blocks, and that listing is checked. */
  private Copy copyOf(int shuffleId) {
    try {
      return copies.get(shuffleId, true);
    } catch (UndecodableException e) {
      return null;
    }
  }
}
