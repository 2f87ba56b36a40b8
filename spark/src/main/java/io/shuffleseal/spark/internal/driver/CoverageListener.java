package io.shuffleseal.spark.internal.driver;

import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/** Notices pipelined shuffles, which pass the plugin by, and executors that leave. */
final class CoverageListener extends SparkListener {
  private static final Logger LOG = LoggerFactory.getLogger(CoverageListener.class);

  private final DriverGuard driver;

  /** Ids come in sequence, so this stays a few runs however long the application lives. */
  private final RoaringBitmap trackedShuffles = new RoaringBitmap();

  private boolean warnedOfPipelines;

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

  @Override
  public void onExecutorRemoved(SparkListenerExecutorRemoved event) {
    driver.roster.leave(event.executorId());
  }
}
