package io.shuffleseal.retry;

/** What the driver's scheduler knows of a reporting task. */
public enum TaskState {
  /** Its result is still needed. */
  LIVE,
  /** It has been told to stop. */
  KILLED,
  /** Another attempt at the same task has succeeded. */
  TWIN_SUCCEEDED,
  /** It has ended, or its stage attempt has. */
  FINISHED
}
