package io.shuffleseal.retry;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;

/** A task's report of a failure, ready to be sent to the driver. The same values make a repeat. */
public final class FailureReport implements Serializable {
  private static final long serialVersionUID = 1L;

  /** What failed. */
  public enum Kind {
    /** A map could not push its blocks or report its result. */
    WRITE,
    /** A reducer could not get the blocks that it needs. */
    FETCH,
    /** A reducer found a damaged map status. Running the reducer again would not help. */
    CHECKSUM_MISMATCH,
    /**
     * The host has made sure that the epoch's data, or a server that it needs, is gone. Running the
     * task again would not help. It follows the strategy for fetch failures.
     */
    LOST
  }

  /** A task attempt, as Spark's {@code TaskContext} describes it. */
  public static final class Task implements Serializable {
    private static final long serialVersionUID = 1L;

    private final int stageId;
    private final int partitionId;
    private final int attemptNumber;
    private final long taskAttemptId;

    /** From the {@code TaskContext} methods of the same names. */
    public Task(int stageId, int partitionId, int attemptNumber, long taskAttemptId) {
      this.stageId = stageId;
      this.partitionId = partitionId;
      this.attemptNumber = attemptNumber;
      this.taskAttemptId = taskAttemptId;
    }

    /** The stage. */
    public int stageId() {
      return stageId;
    }

    /** Which of the stage's tasks. */
    public int partitionId() {
      return partitionId;
    }

    /** Which attempt at it, from 0. */
    public int attemptNumber() {
      return attemptNumber;
    }

    /** The attempt's id within the application. */
    public long taskAttemptId() {
      return taskAttemptId;
    }

    /** In the words of Spark's log. */
    @Override
    public String toString() {
      return "task "
          + partitionId
          + "."
          + attemptNumber
          + " in stage "
          + stageId
          + " (TID "
          + taskAttemptId
          + ")";
    }
  }

  private final int shuffleId;
  private final int epoch;
  private final Kind kind;
  private final Task task;
  private final String[] failedServers;

  /**
   * A report.
   *
   * @param epoch that of the assignment which the task used
   * @param failedServers the ids of the servers at fault, if any
   */
  public FailureReport(
      int shuffleId, int epoch, Kind kind, Task task, Collection<String> failedServers) {
    this.shuffleId = shuffleId;
    this.epoch = epoch;
    this.kind = requireNonNull(kind, "kind");
    this.task = requireNonNull(task, "task");
    this.failedServers = failedServers.toArray(new String[0]);
  }

  /** The shuffle. */
  public int shuffleId() {
    return shuffleId;
  }

  /** The epoch of the assignment that the task used. */
  public int epoch() {
    return epoch;
  }

  /** What failed. */
  public Kind kind() {
    return kind;
  }

  /** Who reports. */
  public Task task() {
    return task;
  }

  /** The ids of the servers at fault. */
  public List<String> failedServers() {
    return Collections.unmodifiableList(Arrays.asList(failedServers));
  }

  @Override
  public String toString() {
    return kind
        + " failure of "
        + task
        + " in shuffle "
        + shuffleId
        + ", epoch "
        + epoch
        + ", blaming "
        + failedServers();
  }
}
