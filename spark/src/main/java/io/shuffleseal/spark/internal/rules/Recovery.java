package io.shuffleseal.spark.internal.rules;

/** What happens once damage is found. */
public enum Recovery {
  /** Refetch, rebuild or rerun one map: the cheapest step that works. */
  REPAIR,
  /** Report a fetch failure, so that Spark retries the stage. */
  RETRY,
  /** Stop the job. */
  FAIL,
  /** Only log and count. */
  WARN
}
