package io.shuffleseal.uniffle;

import io.shuffleseal.spark.live.Await;
import io.shuffleseal.spark.live.Gate;
import java.io.Serializable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;

/** A place in a job, at which chosen tasks wait until the test lets them go on. */
final class Hold implements Serializable {
  private static final long serialVersionUID = 1;

  interface Choice extends Serializable {
    boolean test(TaskContext task);
  }

  static final Hold NONE = new Hold(0, task -> false);

  private final Choice choice;
  private final Gate reached;
  private final Gate released = new Gate(1);

  Hold(int tasks, Choice choice) {
    this.choice = choice;
    this.reached = new Gate(tasks);
  }

  /** Fills both slots, once the stage's first two tasks have finished. */
  static Hold afterTwoTasks() {
    return new Hold(2, task -> task.stageAttemptNumber() == 0 && task.partitionId() >= 2);
  }

  /** Several at the same place. */
  static Hold all(Hold... holds) {
    return new Hold(
        0,
        task -> {
          Stream.of(holds).forEach(Hold::pass);
          return false;
        });
  }

  void pass() {
    if (choice.test(TaskContext.get())) {
      reached.countDown();
      released.await();
    }
  }

  void awaitTasks() {
    reached.await();
  }

  boolean isReached() {
    return reached.isOpen();
  }

  void release() {
    released.countDown();
  }

  static <T> CompletableFuture<T> start(Supplier<T> job) {
    return CompletableFuture.supplyAsync(job, run -> new Thread(run).start());
  }

  /** Starts a job, and brings about a fault while the tasks wait. */
  <T> T strike(Supplier<T> job, Runnable fault) {
    CompletableFuture<T> result = start(job);
    try {
      Await.until("the tasks wait", () -> isReached() || result.isDone());
      if (!result.isDone()) {
        fault.run();
      }
    } finally {
      release();
    }
    return result.join();
  }
}
