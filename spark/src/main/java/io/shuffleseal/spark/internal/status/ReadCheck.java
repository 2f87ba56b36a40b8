package io.shuffleseal.spark.internal.status;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.spark.scheduler.MapStatus;

/**
 * Checks the readers of one array of statuses. Each status is verified in full when it is first
 * met, and goes into a {@link ColumnTally}. After that, a reader only adds up the blocks that Spark
 * has listed for it. Thread-safe. It returns damage instead of throwing.
 */
public final class ReadCheck {
  // The maps are tallied in groups, so that a reader of a range of maps looks at little else, and
  // tasks that start together share the full check.
  private static final int MIN_GROUP_SIZE = 64;

  /** Of all groups together, unless a single one has more: 4 MiB. */
  private static final int MAX_COLUMNS = 1 << 20;

  // Verifying a status costs about as much as this many look-ups of a block, and one more for every
  // so many partitions.
  private static final int LOOKUPS_PER_VERIFY = 32;
  private static final int PARTITIONS_PER_LOOKUP = 32;

  private final ShuffleCheck check;
  private final MapStatus[] statuses;
  private final int[] tags;
  private final int groupSize;
  private final Group[] groups;

  /** Takes the slots' tags as they are now. {@link #digest} tells whether they are right. */
  public ReadCheck(ShuffleCheck check, MapStatus[] statuses) {
    this.check = check;
    this.statuses = statuses;
    this.tags = new int[statuses.length];
    Tags now = new Tags();
    Arrays.setAll(tags, mapIndex -> now.of(statuses[mapIndex], mapIndex));
    int mostGroups = Math.max(1, MAX_COLUMNS / Math.max(1, check.partitions()));
    this.groupSize = Math.max(MIN_GROUP_SIZE, (statuses.length - 1) / mostGroups + 1);
    this.groups = new Group[(statuses.length + groupSize - 1) / groupSize];
    Arrays.setAll(groups, group -> new Group(group * groupSize));
  }

  public long digest() {
    return Tags.digest(tags);
  }

  /** Verifies every slot afresh. */
  public List<Damage> verifyAll() {
    return verify(0, statuses.length);
  }

  /**
   * Checks the blocks that a reader is about to fetch.
   *
   * @param listing all the non-empty blocks of the range, as Spark has just listed them; or null,
   *     and then each block is looked up again
   */
  public List<Damage> check(BlockRange asked, Listing listing) {
    BlockRange range =
        new BlockRange(
            Math.max(0, asked.startMap),
            Math.min(asked.endMap, statuses.length),
            Math.max(0, asked.startPartition),
            Math.min(asked.endPartition, check.partitions()));
    List<Damage> damage = new ArrayList<>();
    if (range.startMap >= range.endMap || range.width() <= 0) {
      return damage;
    }
    int first = range.startMap / groupSize;
    int last = (range.endMap - 1) / groupSize;
    if (groups[first].isCheaperToVerify(range)) {
      damage.addAll(groups[first++].verify(range));
    }
    if (first <= last && groups[last].isCheaperToVerify(range)) {
      damage.addAll(groups[last--].verify(range));
    }
    if (first <= last && (listing == null || !agrees(listing, range, first, last))) {
      Tags now = new Tags();
      for (int group = first; group <= last; group++) {
        damage.addAll(groups[group].lookUp(range, now));
      }
    }
    damage.removeIf(found -> found.mapIndex < range.startMap || found.mapIndex >= range.endMap);
    damage.sort(Comparator.comparingInt(found -> found.mapIndex));
    return damage;
  }

  /** Whether the listed blocks are exactly those that these groups had when they were verified. */
  private boolean agrees(Listing listing, BlockRange range, int first, int last) {
    int[] sums = new int[range.width()];
    int count = last - first + 1;
    int firstTurn = ThreadLocalRandom.current().nextInt(count);
    for (int turn = firstTurn; turn < firstTurn + count; turn++) {
      ColumnTally tally = groups[first + turn % count].tally();
      if (!tally.damage().isEmpty()) {
        return false;
      }
      tally.subtractFrom(sums, range.startPartition);
    }
    int start = Math.max(range.startMap, groups[first].start);
    int end = Math.min(range.endMap, groups[last].end);
    return addUnlisted(groups[first].start, start, range, sums)
        && addUnlisted(end, groups[last].end, range, sums)
        && listing.addBlocks(range.withMaps(start, end), sums)
        && ColumnTally.areAllZero(sums);
  }

  /** The tallies of the first and the last group also hold maps outside the reader's range. */
  private boolean addUnlisted(int startMap, int endMap, BlockRange range, int[] sums) {
    for (int mapIndex = startMap; mapIndex < endMap; mapIndex++) {
      if (!ColumnTally.addBlocks(statuses[mapIndex], tags[mapIndex], range, sums)) {
        return false;
      }
    }
    return true;
  }

  private List<Damage> verify(int startMap, int endMap) {
    return check.verifyRange(statuses, tags, startMap, endMap);
  }

  /** Some consecutive maps, and their latest tally. */
  private final class Group {
    final int start;
    final int end;
    private volatile ColumnTally latest;

    Group(int start) {
      this.start = start;
      this.end = Math.min(start + groupSize, statuses.length);
    }

    /** Whether verifying the reader's maps costs less than looking up the others' blocks. */
    boolean isCheaperToVerify(BlockRange range) {
      long inside = Math.min(end, range.endMap) - Math.max(start, range.startMap);
      long perVerify = LOOKUPS_PER_VERIFY + check.partitions() / PARTITIONS_PER_LOOKUP;
      return inside * perVerify < (end - start - inside) * range.width();
    }

    List<Damage> verify(BlockRange range) {
      return ReadCheck.this.verify(Math.max(start, range.startMap), Math.min(end, range.endMap));
    }

    ColumnTally tally() {
      ColumnTally known = latest;
      return known != null ? known : renew(null);
    }

    List<Damage> lookUp(BlockRange range, Tags now) {
      ColumnTally tried = tally();
      if (tried.holdsFor(range, now)) {
        return tried.damage();
      }
      ColumnTally renewed = renew(tried);
      // Another task may have made it before the damage that this one has seen.
      return renewed.holdsFor(range, now) ? renewed.damage() : renew(renewed).damage();
    }

    /** Tallies the group afresh, unless another task has done so since {@code outdated}. */
    private synchronized ColumnTally renew(ColumnTally outdated) {
      if (latest == outdated) {
        latest = new ColumnTally(check, statuses, tags, start, end);
      }
      return latest;
    }
  }
}
