package io.shuffleseal.retry;

/** Where the task field of a block id comes from. */
public enum TaskIds {
  /** {@link BlockLayout#mapAttemptTaskId}. It repeats, so stage retry is refused with it. */
  MAP_AND_ATTEMPT,
  /** Spark's {@code TaskContext.taskAttemptId()}, which counts the whole application's tasks. */
  SPARK_ATTEMPT_ID,
  /** {@link Coordinator#nextTaskId}, which counts per shuffle and never resets. */
  COUNTER
}
