package io.shuffleseal.spark.bench;

import io.shuffleseal.spark.internal.status.Damage;
import io.shuffleseal.spark.internal.status.Internals;
import io.shuffleseal.spark.internal.status.Kind;
import io.shuffleseal.spark.internal.status.ShuffleCheck;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import org.apache.spark.scheduler.MapStatus;

/** The stamped statuses of a made-up shuffle. Each is deserialized, as Spark's are. */
final class Workload {
  /** Distinct sets of lengths: too many for a branch predictor, and quicker than one per map. */
  private static final int PATTERNS = 251;

  final int partitions;
  final MapStatus[] statuses;
  final String label;

  Workload(int maps, int partitions, double nonEmpty) {
    // Spark's default for spark.shuffle.minNumPartitionsToHighlyCompress.
    Kind kind = partitions > 2_000 ? Kind.HIGHLY_COMPRESSED : Kind.COMPRESSED;
    this.partitions = partitions;
    this.statuses = new MapStatus[maps];
    this.label =
        String.format(
            Locale.ROOT,
            "%s, %d maps x %d partitions, %.0f%% non-empty",
            kind == Kind.COMPRESSED ? "Compressed" : "HighlyCompressed",
            maps,
            partitions,
            100 * nonEmpty);

    SplittableRandom random = new SplittableRandom(1);
    long[][] lengths = new long[PATTERNS][];
    Arrays.setAll(lengths, pattern -> Kind.lengths(random, partitions, nonEmpty));
    MapStatus[] patterns = new MapStatus[PATTERNS];
    Arrays.setAll(patterns, pattern -> kind.of(pattern, lengths[pattern]));
    ShuffleCheck mapper = newCheck();
    for (int map = 0; map < maps; map++) {
      MapStatus status = patterns[map % PATTERNS];
      Internals.set(status, "_mapTaskId", (long) map);
      mapper.stamp(status, map, lengths[map % PATTERNS]);
      statuses[map] = Internals.copy(status);
    }
  }

  ShuffleCheck newCheck() {
    return Internals.newCheck(partitions);
  }

  /** A false alarm would be timed as a success otherwise. */
  static List<Damage> intact(List<Damage> damage) {
    if (!damage.isEmpty()) {
      throw new IllegalStateException("false alarm: " + damage.get(0));
    }
    return damage;
  }
}
