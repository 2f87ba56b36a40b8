package io.shuffleseal.spark.internal.driver;

import java.util.HashSet;
import java.util.Set;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskStart;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/** Notices work that passes the plugin by: executors without it, and pipelined shuffles. */
final class CoverageListener extends SparkListener {
  private static final Logger LOG = LoggerFactory.getLogger(CoverageListener.class);

  private final DriverGuard driver;

  /** Ids come in sequence, so this stays a few runs however long the application lives. */
  private final RoaringBitmap trackedShuffles = new RoaringBitmap();

  private final Set<String> unprotectedExecutors = new HashSet<>();
  private boolean warnedOfPipelines;
  private int lastCancelledStage = -1;

  CoverageListener(DriverGuard driver) {
    this.driver = driver;
  }

  synchronized void addTrackedShuffle(int shuffleId) {
    trackedShuffles.add(shuffleId, shuffleId + 1L);
  }

  @Override
  public synchronized void onStageSubmitted(SparkListenerStageSubmitted event) {
    Option<Object> shuffleId = event.stageInfo().shuffleDepId();
    if (!warnedOfPipelines
        && shuffleId.isDefined()
        && !trackedShuffles.contains((Integer) shuffleId.get())) {
      warnedOfPipelines = true;
      LOG.warn(
          "shuffle-seal does not cover pipelined shuffles, such as shuffle {}: they have no map"
              + " statuses. They run as usual, and all other shuffles are protected.",
          shuffleId.get());
    }
  }

  /** An executor greets the driver while it starts, before Spark offers it any task. */
  @Override
  public void onTaskStart(SparkListenerTaskStart event) {
    String executorId = event.taskInfo().executorId();
    if (!driver.roster.hasJoined(executorId) && event.stageId() != lastCancelledStage) {
      lastCancelledStage = event.stageId();
      String reason =
          String.format(
              "Executor %s on host %s runs without the shuffle-seal plugin, so its map statuses"
                  + " are not protected. Give it the driver's spark.plugins and the plugin's jar.",
              executorId, event.taskInfo().host());
      if (driver.rules.intervenes()) {
        LOG.error(reason);
        driver.cancelStage(event.stageId(), reason);
      } else if (unprotectedExecutors.add(executorId)) {
        LOG.warn(reason);
      }
      driver.protection.lose("an executor runs without the plugin");
    }
  }

  @Override
  public void onExecutorRemoved(SparkListenerExecutorRemoved event) {
    driver.roster.leave(event.executorId());
  }
}
