package io.shuffleseal.spark.internal.rows;

import io.shuffleseal.internal.NativeLibrary;
import java.util.Arrays;
import java.util.Locale;

/** How the rows that a stage has read from a shuffle compare with those that were written. */
final class Balance {
  static {
    NativeLibrary.bind(Balance.class, "ledger");
  }

  // The first of the numbers that Rust returns. The other two are the counts that differ.
  private static final int BALANCED = 0;
  private static final int INCOMPLETE = 1;
  private static final int NOT_AS_WRITTEN = 2;

  /** "balanced", "unbalanced" or "undecided". */
  final String verdict;

  /** Why it is undecided, or null. */
  final String reason;

  /** What is wrong if it is unbalanced, or null. */
  final String symptom;

  private Balance(String verdict, String reason, String symptom) {
    this.verdict = verdict;
    this.reason = reason;
    this.symptom = symptom;
  }

  /** AQE may have given no reader to the partitions that were empty when it planned. */
  static Balance of(ShuffleRows shuffle, int[] emptyWhenPlanned, Account.Reads reads) {
    if (Arrays.stream(shuffle.outputs).anyMatch(map -> map == null || !map.isCounted)) {
      return undecided("it is not known what some map wrote");
    }
    if (reads.epoch < shuffle.countsValidFrom) {
      return undecided("a map was rerun after its output had been read, and wrote something else");
    }
    long[] written = Arrays.stream(shuffle.outputs).mapToLong(map -> map.rows).toArray();
    long[] found =
        settle(
            written,
            shuffle.partitions,
            emptyWhenPlanned,
            shuffle.countsValidFrom > 0,
            reads.finished.build().toArray());
    if (found[0] == BALANCED) {
      return new Balance("balanced", null, null);
    }
    if (found[0] == INCOMPLETE) {
      return undecided(
          reads.hasStoppedEarly
              ? "a reader stopped before the end of its rows"
              : "some blocks had no reader in this run of the stage");
    }
    String symptom =
        found[0] == NOT_AS_WRITTEN
            ? "%,d rows were written and %,d read"
            : "two reads of the same blocks gave %,d and %,d rows";
    return new Balance("unbalanced", null, String.format(Locale.ROOT, symptom, found[1], found[2]));
  }

  private static Balance undecided(String reason) {
    return new Balance("undecided", reason, null);
  }

  private static native long[] settle(
      long[] rowsByMap, int partitions, int[] emptyWhenPlanned, boolean wasRerun, long[] reads);
}
