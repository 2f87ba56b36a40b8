package io.shuffleseal.spark.internal.ledger;

/** How an account has ended, in the order of {@code Standing} in Rust. */
public enum Standing {
  BALANCED("balanced", null),
  UNBALANCED("unbalanced", null),
  INCOMPLETE("undecided", "some blocks had no reader in this run of the stage"),
  RERUN("undecided", "a map was rerun after its output had been read, and wrote something else"),
  UNKNOWN("undecided", "it is not known what some map wrote"),
  /** Only Java tells this from {@link #INCOMPLETE}. */
  STOPPED_EARLY("undecided", "a reader stopped before the end of its rows");

  public final String verdict;

  /** Why it is undecided, or null. */
  public final String reason;

  Standing(String verdict, String reason) {
    this.verdict = verdict;
    this.reason = reason;
  }
}
