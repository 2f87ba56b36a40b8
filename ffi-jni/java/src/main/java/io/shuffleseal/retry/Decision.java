package io.shuffleseal.retry;

/** What a reporting task must do. */
public enum Decision {
  /** Fail with the original error. Spark retries the task, if it is still needed. */
  FAIL_TASK,
  /** Throw {@code FetchFailedException}: the shuffle has a newer epoch, and its maps must rerun. */
  RETRY_STAGE
}
