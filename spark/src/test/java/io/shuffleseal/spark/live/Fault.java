package io.shuffleseal.spark.live;

import io.shuffleseal.spark.internal.status.Internals;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.spark.scheduler.CompressedMapStatus;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.storage.BlockManagerId;
import org.roaringbitmap.RoaringBitmap;
import scala.Option;

/** Ways to damage a shuffle's statuses, with or without stamps. Most strike map 1. */
public enum Fault implements Place.Damage {
  BLOCK_EMPTIED,
  BLOCK_FILLED,
  STATUS_EMPTIED,
  /** Only for a HighlyCompressedMapStatus, as is the next. */
  AVERAGE_ZEROED,
  AVERAGE_NEGATIVE,
  SIZES_OF_ANOTHER_MAP,
  SEVERAL_STATUSES(3),
  WRONG_MAP_ID,
  /** Empties a block too, so that there is something to lose. */
  STAMP,
  /** More of them than a stage has attempts. */
  FIVE_STAMPS(5),
  STATUS_OF_ANOTHER_MAP,
  /** Only for a CompressedMapStatus. */
  SIZES_CUT_SHORT,
  SIZES_NULL,
  SLOT_NULL,
  LOCATION_NULL,
  /** To another executor that has written a map, or else to an id that none has. */
  LOCATION_CHANGED,
  /** Only from Spark 4.1. */
  ROW_CHECKSUM;

  public static final int VICTIM = 1;

  /** How many statuses it damages. */
  public final int victims;

  Fault() {
    this(1);
  }

  Fault(int victims) {
    this.victims = victims;
  }

  /** Whether it can strike this kind of status on this Spark. */
  boolean suits(boolean isHighlyCompressed) {
    switch (this) {
      case AVERAGE_ZEROED:
      case AVERAGE_NEGATIVE:
        return isHighlyCompressed;
      case SIZES_CUT_SHORT:
        return !isHighlyCompressed;
      default:
        return this != ROW_CHECKSUM || Internals.hasRowChecksum();
    }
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
      case AVERAGE_NEGATIVE:
        Internals.set(victim, "avgSize", -1L);
        break;
      case STATUS_OF_ANOTHER_MAP:
        statuses[VICTIM] = statuses[0];
        break;
      case SIZES_CUT_SHORT:
        Internals.set(
            victim, "compressedSizes", Arrays.copyOf(Internals.compressedSizes(victim), 1));
        break;
      case SIZES_NULL:
        Internals.set(
            victim,
            victim instanceof CompressedMapStatus ? "compressedSizes" : "emptyBlocks",
            null);
        break;
      case SLOT_NULL:
        statuses[VICTIM] = null;
        break;
      case LOCATION_NULL:
        victim.updateLocation(null);
        break;
      case LOCATION_CHANGED:
        victim.updateLocation(elsewhere(victim.location(), statuses));
        break;
      case ROW_CHECKSUM:
        Internals.set(victim, "_checksumVal", (Long) Internals.get(victim, "_checksumVal") ^ 0x55);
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

  private static BlockManagerId elsewhere(BlockManagerId home, MapStatus[] statuses) {
    return Arrays.stream(statuses)
        .filter(status -> status != null && !status.location().equals(home))
        .map(MapStatus::location)
        .findAny()
        .orElseGet(() -> BlockManagerId.apply("77", home.host(), home.port(), Option.empty()));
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
