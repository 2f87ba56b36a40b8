package io.shuffleseal.rig;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import scala.collection.Seq;

/** The tasks of one job that have ended, by Spark's own account. */
final class History extends SparkListener {
  /** {@code failure} is the first line of the error, and empty for a success. */
  record Task(boolean isMap, int index, int stageAttempt, long id, String failure) {
    boolean succeeded() {
      return failure.isEmpty();
    }
  }

  private final List<Task> tasks = new ArrayList<>();
  private Seq<Object> stages;

  @Override
  public synchronized void onJobStart(SparkListenerJobStart job) {
    stages = job.stageIds();
  }

  @Override
  public synchronized void onTaskEnd(SparkListenerTaskEnd end) {
    // An earlier job's tasks can outlive it.
    if (stages == null || !stages.contains(end.stageId())) {
      return;
    }
    String failure = end.reason() instanceof TaskFailedReason reason ? reason.toErrorString() : "";
    tasks.add(
        new Task(
            end.taskType().equals("ShuffleMapTask"),
            end.taskInfo().partitionId(),
            end.stageAttemptId(),
            end.taskInfo().taskId(),
            failure.split("\n\tat ", 2)[0].replace('\n', ' ')));
    notifyAll();
  }

  synchronized List<Task> tasks() {
    return List.copyOf(tasks);
  }

  Task awaitMap(int index, int stageAttempt) throws InterruptedException {
    return await(
        "map " + index + " of stage attempt " + stageAttempt,
        task -> task.isMap && task.index == index && task.stageAttempt == stageAttempt);
  }

  void awaitReducer(int index) throws InterruptedException {
    await("reducer " + index, task -> !task.isMap && task.index == index && task.succeeded());
  }

  void awaitFailure(String text) throws InterruptedException {
    await("a failure with \"" + text + "\"", task -> task.failure.contains(text));
  }

  /** The maps that succeeded in a stage attempt, in order. */
  List<Integer> mapsOf(int stageAttempt) {
    return tasks().stream()
        .filter(task -> task.isMap && task.stageAttempt == stageAttempt && task.succeeded())
        .map(Task::index)
        .sorted()
        .toList();
  }

  private synchronized Task await(String what, Predicate<Task> wanted) throws InterruptedException {
    long deadline = System.nanoTime() + Job.PATIENCE.toNanos();
    while (tasks.stream().noneMatch(wanted)) {
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        throw new AssertionError("waited in vain for " + what + ", after " + tasks);
      }
      TimeUnit.NANOSECONDS.timedWait(this, left);
    }
    return tasks.stream().filter(wanted).findFirst().orElseThrow();
  }
}
