package io.shuffleseal.spark.internal.status;

import io.shuffleseal.Verdict;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.spark.scheduler.CompressedMapStatus;
import org.apache.spark.scheduler.MapStatus;

/**
 * What a full check of a group of maps found, in a form that lets each reader confirm its own
 * columns with one look-up for each block.
 *
 * <p>Each status has a tag, and each partition's column holds the sum of the tags of the maps whose
 * block is empty there. A block that changes sides changes its column. The tag is drawn from the
 * map's index, its id and the identity of the status object, so the sum of all tags shows a changed
 * id, and also a status that was replaced after the full check. Immutable.
 */
final class ColumnTally {
  private final int firstMap;
  private final int[] columns;
  private final boolean[] damaged;
  private final List<Damage> damage = new ArrayList<>();
  private final int allTags;
  private final int verified;

  /** Verifies the maps from {@code firstMap} up to {@code endMap}. */
  ColumnTally(Sealer sealer, MapStatus[] statuses, int firstMap, int endMap) {
    this.firstMap = firstMap;
    this.columns = new int[sealer.partitions];
    this.damaged = new boolean[endMap - firstMap];
    int tags = 0;
    int count = 0;
    for (int mapIndex = firstMap; mapIndex < endMap; mapIndex++) {
      MapStatus status = statuses[mapIndex];
      if (status == null) {
        continue;
      }
      int tag = tag(status, mapIndex);
      Verdict verdict =
          sealer.verify(status, mapIndex, intact -> intact.tallyEmptyBlocks(tag, columns));
      if (verdict != Verdict.INTACT) {
        damaged[mapIndex - firstMap] = true;
        damage.add(new Damage(mapIndex, status, verdict));
      }
      tags += tag;
      count++;
    }
    this.allTags = tags;
    this.verified = count;
  }

  int verified() {
    return verified;
  }

  List<Damage> damage() {
    return Collections.unmodifiableList(damage);
  }

  /** Whether these are still the statuses that were verified, as far as a reader of them sees. */
  boolean holdsFor(
      MapStatus[] statuses, int fromMap, int endMap, int startPartition, int endPartition) {
    if (fromMap != firstMap || endMap - fromMap != damaged.length) {
      return false;
    }
    int[] sums = new int[endPartition - startPartition];
    int tags = 0;
    try {
      for (int mapIndex = fromMap; mapIndex < endMap; mapIndex++) {
        MapStatus status = statuses[mapIndex];
        if (status != null) {
          int tag = tag(status, mapIndex);
          tags += tag;
          if (!damaged[mapIndex - fromMap]) {
            addEmptyBlocks(status, tag, startPartition, sums);
          }
        }
      }
    } catch (RuntimeException | AssertionError unreadable) {
      return false;
    }
    for (int column = 0; column < sums.length; column++) {
      if (sums[column] != columns[startPartition + column]) {
        return false;
      }
    }
    return tags == allTags;
  }

  private static void addEmptyBlocks(MapStatus status, int tag, int startPartition, int[] sums) {
    if (status instanceof CompressedMapStatus) {
      // Spark's accessor would call Math.pow for each block.
      byte[] sizes = CompressedLayout.sizes((CompressedMapStatus) status);
      for (int column = 0; column < sums.length; column++) {
        sums[column] += tag & EmptyBlockTally.zeroMask(sizes[startPartition + column]);
      }
    } else {
      for (int column = 0; column < sums.length; column++) {
        sums[column] += status.getSizeForBlock(startPartition + column) == 0 ? tag : 0;
      }
    }
  }

  /** Never 0, so one changed block always shows. */
  private static int tag(MapStatus status, int mapIndex) {
    long slot = (long) System.identityHashCode(status) << Integer.SIZE | mapIndex;
    return (int) (Mix.bits(Mix.bits(status.mapId()) + slot) >>> Integer.SIZE) | 1;
  }
}
