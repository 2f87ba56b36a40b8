package io.shuffleseal.spark.live;

import io.shuffleseal.spark.internal.status.Internals;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.spark.scheduler.CompressedMapStatus;
import org.apache.spark.scheduler.MapStatus;
import org.roaringbitmap.RoaringBitmap;

/** Ways to damage a shuffle's statuses, with or without stamps. Most strike map 1. */
public enum Fault implements Place.Damage {
  BLOCK_EMPTIED(1, 0),
  BLOCK_FILLED(1, 0),
  STATUS_EMPTIED(1, 0),
  /** Only for a HighlyCompressedMapStatus. */
  AVERAGE_ZEROED(1, 0),
  SIZES_OF_ANOTHER_MAP(1, 0),
  SEVERAL_STATUSES(3, 0),
  WRONG_MAP_ID(1, 1),
  /** Empties a block too, so that there is something to lose. */
  STAMP(1, 1),
  /** More of them than a stage has attempts. */
  FIVE_STAMPS(5, 5);

  public static final int VICTIM = 1;

  /** How many statuses it damages. */
  public final int victims;

  /** How many of them cannot be rebuilt. */
  public final int beyondRebuild;

  Fault(int victims, int beyondRebuild) {
    this.victims = victims;
    this.beyondRebuild = beyondRebuild;
  }

  @Override
  public void apply(MapStatus[] statuses, int partitions) {
    MapStatus victim = statuses[VICTIM];
    switch (this) {
      case BLOCK_EMPTIED:
        flipFirst(victim, partitions, false);
        break;
      case BLOCK_FILLED:
        flipFirst(victim, partitions, true);
        break;
      case STATUS_EMPTIED:
        blocks(victim, partitions, false).forEach(block -> Internals.flip(victim, block));
        break;
      case AVERAGE_ZEROED:
        Internals.set(victim, "avgSize", 0L);
        break;
      case SIZES_OF_ANOTHER_MAP:
        copySizes(statuses[0], victim, partitions);
        break;
      case SEVERAL_STATUSES:
        Arrays.stream(statuses, 0, victims).forEach(each -> flipFirst(each, partitions, false));
        break;
      case WRONG_MAP_ID:
        Internals.set(victim, "_mapTaskId", statuses[VICTIM + 1].mapId());
        break;
      case STAMP:
        damageStampAndBlock(victim, partitions);
        break;
      case FIVE_STAMPS:
        Arrays.stream(statuses, 0, victims).forEach(each -> damageStampAndBlock(each, partitions));
        break;
    }
  }

  private static IntStream blocks(MapStatus status, int partitions, boolean empty) {
    return IntStream.range(0, partitions).filter(p -> (status.getSizeForBlock(p) == 0) == empty);
  }

  private static void flipFirst(MapStatus status, int partitions, boolean empty) {
    Internals.flip(status, blocks(status, partitions, empty).findFirst().getAsInt());
  }

  private static void copySizes(MapStatus from, MapStatus to, int partitions) {
    if (to instanceof CompressedMapStatus) {
      System.arraycopy(
          Internals.compressedSizes(from), 0, Internals.compressedSizes(to), 0, partitions);
    } else {
      Internals.emptyBlocks(to).remove(0L, partitions);
      blocks(from, partitions, true).forEach(Internals.emptyBlocks(to)::add);
      Internals.set(to, "avgSize", Internals.get(from, "avgSize"));
    }
  }

  private static void damageStampAndBlock(MapStatus status, int partitions) {
    flipFirst(status, partitions, false);
    if (status instanceof CompressedMapStatus) {
      byte[] sizes = Internals.compressedSizes(status);
      if (sizes.length > partitions) {
        sizes[sizes.length - 1] ^= 1;
      }
    } else {
      RoaringBitmap empty = Internals.emptyBlocks(status);
      if (empty.last() < 0) {
        empty.remove(empty.last());
      }
    }
  }
}
