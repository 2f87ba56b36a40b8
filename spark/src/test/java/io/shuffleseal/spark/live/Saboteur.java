package io.shuffleseal.spark.live;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleStatus;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;
import org.apache.spark.scheduler.MapStatus;
import scala.Option;

/**
 * A plugin for local mode that loses or damages map outputs just as a chosen task starts. It needs
 * no function in the job, which would change what the job's plan shows.
 */
public final class Saboteur implements SparkPlugin {
  private static final AtomicInteger TASKS = new AtomicInteger();
  private static volatile Consumer<TaskContext> plan = task -> {};

  /** One core, so that tasks run in order. */
  public static SparkConf in(SparkConf conf) {
    String plugins = conf.get("spark.plugins", "") + "," + Saboteur.class.getName();
    return conf.setMaster("local[1,4]").set("spark.plugins", plugins);
  }

  /** Strikes once, before the first task that fits. */
  public static void before(Predicate<TaskContext> fits, Runnable strike) {
    AtomicBoolean hasStruck = new AtomicBoolean();
    plan =
        task -> {
          if (fits.test(task) && !hasStruck.getAndSet(true)) {
            awaitScheduler();
            strike.run();
          }
        };
  }

  /** Strikes before each task whose number, counted from now, fits. */
  public static void beforeEach(IntPredicate fits, Runnable strike) {
    TASKS.set(0);
    plan =
        task -> {
          if (fits.test(TASKS.getAndIncrement())) {
            awaitScheduler();
            strike.run();
          }
        };
  }

  public static void rest() {
    plan = task -> {};
  }

  /** As when the executor that has this output is lost. */
  public static void loseMap(int shuffleId, int mapIndex) {
    MapOutputTrackerMaster tracker = App.activeTracker();
    Option<ShuffleStatus> shuffle = tracker.shuffleStatuses().get(shuffleId);
    MapStatus[] statuses = shuffle.isDefined() ? shuffle.get().mapStatuses() : new MapStatus[0];
    MapStatus lost = mapIndex < statuses.length ? statuses[mapIndex] : null;
    if (lost != null) {
      tracker.unregisterMapOutput(shuffleId, mapIndex, lost.location());
    }
  }

  /** Spark loses outputs on the scheduler's thread, so never while that handles a task's end. */
  private static void awaitScheduler() {
    Thread scheduler = SparkContext.getOrCreate().dagScheduler().eventProcessLoop().eventThread();
    for (int idle = 0; idle < 3; ) {
      java.util.concurrent.locks.LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(4));
      idle = scheduler.getState() == Thread.State.WAITING ? idle + 1 : 0;
    }
  }

  @Override
  public DriverPlugin driverPlugin() {
    return null;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new ExecutorPlugin() {
      @Override
      public void onTaskStart() {
        plan.accept(TaskContext.get());
      }
    };
  }
}
