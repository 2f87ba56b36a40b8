package io.shuffleseal.rig;

import io.shuffleseal.retry.Assignment;
import io.shuffleseal.retry.Decision;
import io.shuffleseal.retry.FailureReport;
import io.shuffleseal.retry.StageRetryException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.MetadataFetchFailedException;

/** A task attempt's use of one assignment. Every failure in it goes to the coordinator. */
final class Attempt {
  interface Request<T> {
    T send(ServerClient client) throws IOException;
  }

  private interface DriverCall<T> {
    T run() throws IOException;
  }

  private final Handle<?, ?, ?> handle;
  private final TaskContext task;
  private final FailureReport.Kind kind;
  private final Assignment assignment;

  Attempt(Handle<?, ?, ?> handle, TaskContext task, FailureReport.Kind kind) {
    this.handle = handle;
    this.task = task;
    this.kind = kind;
    this.assignment = askDriver(() -> handle.driver.assignment(handle.shuffleId()));
  }

  int epoch() {
    return assignment.epoch();
  }

  Assignment.Server serverOf(int partition) {
    return assignment.servers().get(partition % assignment.servers().size());
  }

  /** Blames the server if the request fails. */
  <T> T ask(Assignment.Server server, Request<T> request) {
    try {
      return request.send(new ServerClient(server.id(), handle.shuffleId(), handle.timeout));
    } catch (IOException | StageRetryException e) {
      String problem =
          kind + " failed on " + server + " in epoch " + epoch() + ": " + e.getMessage();
      report(kind, epoch(), List.of(server.id()), problem);
      throw retryStage(problem);
    }
  }

  /** Returns if the stage is to be retried, and otherwise fails the task. */
  void report(FailureReport.Kind failure, int epoch, List<String> blamed, String problem) {
    var who =
        new FailureReport.Task(
            task.stageId(), task.partitionId(), task.attemptNumber(), task.taskAttemptId());
    var report = new FailureReport(handle.shuffleId(), epoch, failure, who, blamed);
    if (askDriver(() -> handle.driver.report(report)) == Decision.FAIL_TASK) {
      throw new IllegalStateException(problem);
    }
  }

  /** Has Spark rerun only the maps whose statuses are stale or damaged. */
  RuntimeException rerunUnusableMaps(String problem) {
    askDriver(
        () -> {
          handle.driver.unregisterMapOutputs(handle.shuffleId(), epoch());
          return null;
        });
    return retryStage(problem);
  }

  /**
   * Spark then reruns the maps that have no status, also when a map throws this. The exception has
   * no address, so no executor is blamed. It marks the task as it is made, so it may be wrapped.
   */
  private RuntimeException retryStage(String problem) {
    return new IllegalStateException(
        new MetadataFetchFailedException(handle.shuffleId(), -1, problem));
  }

  private static <T> T askDriver(DriverCall<T> call) {
    try {
      return call.run();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
