package io.shuffleseal.spark.internal.rules;

/** What the driver does next about one of its own statuses. The first three are remedies. */
public enum Step {
  /** Put the ids and the location of the receipt beside the status's own sizes. */
  RESTORE,
  /** Take the sizes from the map's index file, on its executor. */
  READ_INDEX,
  /** Take the sizes by fetching the map's blocks from the external shuffle service. */
  STREAM_OUTPUT,
  /** Stop for now. A source that gave no answer gets another chance when a reader waits. */
  AWAIT_READER,
  /** Record the incident, with {@link Rules#cureOf}. */
  CONCLUDE
}
