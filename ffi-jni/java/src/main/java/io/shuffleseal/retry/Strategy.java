package io.shuffleseal.retry;

/** When failures of one kind lead to a stage retry. */
public enum Strategy {
  /** Never: stage retry is switched off for this kind. */
  OFF,
  /**
   * When a task is on its last attempt, or has failed {@code spark.task.maxFailures} times. A
   * checksum mismatch or a loss does not wait for that.
   */
  AT_MAX_FAILURES,
  /** On the first report. */
  AT_ONCE
}
