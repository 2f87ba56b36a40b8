package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.hooks.HookedScheduler;
import io.shuffleseal.spark.internal.rows.DriverRows;
import java.util.HashSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.rdd.RDD;
import org.apache.spark.scheduler.ActiveJob;
import org.apache.spark.scheduler.ShuffleMapStage;
import org.apache.spark.scheduler.Stage;
import org.apache.spark.scheduler.Task;
import org.apache.spark.scheduler.TaskInfo;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Passes on what happens on the scheduler's thread, and stops work that passes the plugin by. */
final class SchedulerGuard implements HookedScheduler.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(SchedulerGuard.class);

  private final DriverGuard driver;
  private final HookedScheduler scheduler;
  private final DriverRows rows;
  private final Set<String> unprotectedExecutors = new HashSet<>();

  SchedulerGuard(DriverGuard driver, HookedScheduler scheduler, DriverRows rows) {
    this.driver = driver;
    this.scheduler = scheduler;
    this.rows = rows;
  }

  @Override
  public void submitting(RDD<?> rdd, ShuffleDependency<?, ?, ?> shuffle, Properties properties) {
    rows.submitting(rdd, shuffle, properties);
  }

  @Override
  public void jobsChanged(List<ActiveJob> active) {
    driver.journal.jobsChanged(active);
    rows.jobsChanged(active);
  }

  /**
   * An executor greets the driver while it starts, before Spark offers it any task. One that has
   * not would take trailers for rows, so it is kept from sealed shuffles even under {@code warn}.
   */
  @Override
  public void taskStarted(Stage stage, TaskInfo task) {
    if (driver.roster.hasJoined(task.executorId())) {
      return;
    }
    String reason =
        String.format(
            "Executor %s on host %s runs without the shuffle-seal plugin, so its shuffles are not"
                + " protected, and it cannot read sealed blocks. Give it the driver's spark.plugins"
                + " and the plugin's jar.",
            task.executorId(), task.host());
    boolean shuffles = stage instanceof ShuffleMapStage || !stage.parents().isEmpty();
    driver.protection.lose("an executor runs without the plugin");
    if (driver.rules.intervenes() || (shuffles && driver.sealsBlocks())) {
      LOG.error(reason);
      scheduler.abort(stage, reason);
    } else if (unprotectedExecutors.add(task.executorId())) {
      LOG.warn(reason);
    }
  }

  @Override
  public void taskSucceeded(Stage stage, Task<?> task, Object result, long[] facts) {
    rows.taskSucceeded(stage, task, result, facts);
  }

  @Override
  public boolean isExcused(Stage stage, int attempt, int shuffleId) {
    return driver
        .shuffle(shuffleId)
        .map(shuffle -> shuffle.excuses.covers(stage.id(), attempt))
        .orElse(false);
  }
}
