package io.shuffleseal.spark.internal.ledger;

import java.util.Locale;

/** Why a reader's result cannot simply count: {@code Finding} in Rust. */
public final class Discrepancy {
  public enum Kind {
    /** Has the rows written, and the rows read. */
    UNBALANCED,
    /** Has the rows of two reads of the same blocks. */
    READS_DISAGREE,
    /** Has whether the rerun was ours, and whether it moved rows. */
    MIXED,
    SUPERSEDED
  }

  public final Kind kind;
  private final long first;
  private final long second;

  Discrepancy(long[] numbers) {
    kind = Kind.values()[(int) numbers[0]];
    first = numbers[1];
    second = numbers[2];
  }

  /** For a mix: whether more speaks against it than a digest, after a rerun that Spark caused. */
  public boolean isHarmful() {
    return first != 0 || second != 0;
  }

  public String symptom() {
    String same = first == second ? ", but their content differs" : "";
    switch (kind) {
      case UNBALANCED:
        return String.format(
            Locale.ROOT, "%,d rows were written and %,d read%s", first, second, same);
      case READS_DISAGREE:
        return String.format(
            Locale.ROOT,
            "two reads of the same blocks gave %,d and %,d rows%s",
            first,
            second,
            same);
      default:
        return String.format(
            "the stage has read two attempts of a map that %s rerun, and %s",
            first != 0 ? "shuffle-seal had" : "Spark had",
            second != 0 ? "their keys have other numbers of rows" : "their rows differ");
    }
  }
}
