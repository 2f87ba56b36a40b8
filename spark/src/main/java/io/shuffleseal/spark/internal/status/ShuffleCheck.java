package io.shuffleseal.spark.internal.status;

import io.shuffleseal.Algorithm;
import io.shuffleseal.Verdict;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import org.apache.spark.scheduler.MapStatus;

/**
 * All that the plugin does with the statuses of one shuffle in one JVM. Thread-safe. The checks
 * skip missing statuses, which Spark reports itself, and return damage instead of throwing.
 */
public final class ShuffleCheck {
  // The maps are tallied in groups, so that a reader of a range of maps looks at little else, and
  // tasks that start together share the full check.
  private static final int MAX_GROUPS = 16;
  private static final int MIN_GROUP_SIZE = 64;

  /** Of all groups together, unless a single one has more: 4 MiB. */
  private static final int MAX_COLUMNS = 1 << 20;

  // Verifying a status costs about as much as this many look-ups of a block, and one more for every
  // so many partitions.
  private static final int LOOKUPS_PER_VERIFY = 32;
  private static final int PARTITIONS_PER_LOOKUP = 32;

  private final Sealer sealer;
  private final Group[] groups;
  private final LongAdder verified = new LongAdder();

  public ShuffleCheck(int shuffleId, int partitions, Algorithm algorithm) {
    sealer = Sealer.of(shuffleId, partitions, algorithm);
    groups = new Group[Math.max(1, Math.min(MAX_GROUPS, MAX_COLUMNS / Math.max(1, partitions)))];
    Arrays.setAll(groups, index -> new Group());
  }

  public void stamp(MapStatus status, int mapIndex, long[] partitionLengths) {
    sealer.stamp(status, mapIndex, partitionLengths);
  }

  /** Verifies one status afresh. */
  public Optional<Damage> verify(MapStatus status, int mapIndex) {
    verified.increment();
    Verdict verdict = sealer.verify(status, mapIndex);
    return verdict == Verdict.INTACT
        ? Optional.empty()
        : Optional.of(new Damage(mapIndex, status, verdict));
  }

  /** Verifies every status afresh. */
  public List<Damage> verifyAll(MapStatus[] statuses) {
    return verifyRange(statuses, 0, statuses.length);
  }

  /**
   * Checks what a reader of these maps and partitions is about to use. The ends are excluded, and
   * may lie past the last.
   *
   * <p>A status object is verified in full when it is first met. After that, a call costs about one
   * look-up for each block in its range. Refetched or replaced statuses need no notice.
   */
  public List<Damage> checkRead(
      MapStatus[] statuses, int startMap, int endMap, int startPartition, int endPartition) {
    int lastMap = Math.min(endMap, statuses.length);
    int lastPartition = Math.min(endPartition, sealer.partitions);
    List<Damage> damage = new ArrayList<>();
    if (startMap >= lastMap || startPartition >= lastPartition) {
      return damage;
    }
    int groupSize = Math.max(MIN_GROUP_SIZE, (statuses.length - 1) / groups.length + 1);
    int firstGroup = startMap / groupSize;
    int groupCount = (lastMap - 1) / groupSize - firstGroup + 1;
    int firstTurn = ThreadLocalRandom.current().nextInt(groupCount);
    for (int turn = firstTurn; turn < firstTurn + groupCount; turn++) {
      int group = firstGroup + turn % groupCount;
      int groupStart = group * groupSize;
      int groupEnd = Math.min(groupStart + groupSize, statuses.length);
      int from = Math.max(groupStart, startMap);
      int to = Math.min(groupEnd, lastMap);
      long lookups = (long) (groupEnd - groupStart) * (lastPartition - startPartition);
      damage.addAll(
          lookupsToVerify(to - from) < lookups
              ? verifyRange(statuses, from, to)
              : groups[group].check(statuses, groupStart, groupEnd, startPartition, lastPartition));
    }
    damage.removeIf(found -> found.mapIndex() < startMap || found.mapIndex() >= lastMap);
    damage.sort(Comparator.comparingInt(Damage::mapIndex));
    return damage;
  }

  /** How many statuses this object has verified in full. */
  public long verified() {
    return verified.sum();
  }

  /**
   * Makes a damaged status anew from its map's true block sizes.
   *
   * @return a stamped status, or empty if it isn't the one that {@code damaged}'s stamp was made
   *     for
   */
  public Optional<MapStatus> rebuild(MapStatus damaged, int mapIndex, long[] trueLengths) {
    byte[] stamp = sealer.stampOf(damaged);
    if (stamp.length == 0 || trueLengths.length != sealer.partitions) {
      return Optional.empty();
    }
    StatusLayout layout = StatusLayout.of(damaged);
    MapStatus rebuilt =
        layout.create(
            damaged.location(), trueLengths, damaged.mapId(), layout.checksumValue(damaged));
    layout.attach(rebuilt, sealer.partitions, stamp);
    return verify(rebuilt, mapIndex).isPresent() ? Optional.empty() : Optional.of(rebuilt);
  }

  /**
   * A status to plan with until {@code damaged} is healed. No block of it is empty, so no partition
   * is left out of a plan. It has no stamp, so no reader accepts it.
   */
  public MapStatus standIn(MapStatus damaged) {
    return StatusLayout.of(damaged).standIn(damaged, sealer.partitions);
  }

  private long lookupsToVerify(int maps) {
    return (long) maps * (LOOKUPS_PER_VERIFY + sealer.partitions / PARTITIONS_PER_LOOKUP);
  }

  private List<Damage> verifyRange(MapStatus[] statuses, int startMap, int endMap) {
    List<Damage> damage = new ArrayList<>();
    BitSet intact =
        QuickCheck.findIntact(sealer.shuffleId, sealer.partitions, statuses, startMap, endMap);
    verified.add(intact.cardinality());
    for (int mapIndex = startMap; mapIndex < endMap; mapIndex++) {
      MapStatus status = statuses[mapIndex];
      if (status != null && !intact.get(mapIndex - startMap)) {
        verify(status, mapIndex).ifPresent(damage::add);
      }
    }
    return damage;
  }

  /** The latest tally of some consecutive maps. */
  private final class Group {
    private volatile ColumnTally latest;

    List<Damage> check(
        MapStatus[] statuses, int startMap, int endMap, int startPartition, int endPartition) {
      ColumnTally tried = latest;
      if (tried != null
          && tried.holdsFor(statuses, startMap, endMap, startPartition, endPartition)) {
        return tried.damage();
      }
      synchronized (this) {
        ColumnTally earlier = latest;
        if (earlier != tried
            && earlier.holdsFor(statuses, startMap, endMap, startPartition, endPartition)) {
          return earlier.damage();
        }
        ColumnTally fresh = new ColumnTally(sealer, statuses, startMap, endMap);
        verified.add(fresh.verified());
        latest = fresh;
        return fresh.damage();
      }
    }
  }
}
