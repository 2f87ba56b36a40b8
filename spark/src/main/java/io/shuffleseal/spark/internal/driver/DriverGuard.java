package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.compat.HookedShuffleStatus;
import io.shuffleseal.spark.internal.config.Metrics;
import io.shuffleseal.spark.internal.config.Recovery;
import io.shuffleseal.spark.internal.config.Settings;
import io.shuffleseal.spark.internal.rpc.DriverLink;
import io.shuffleseal.spark.internal.rpc.ExecutorLink;
import io.shuffleseal.spark.internal.rpc.Outcome;
import io.shuffleseal.spark.internal.rpc.Report;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.util.ThreadUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Protects the driver's statuses, and answers the executors' reports. */
public final class DriverGuard implements DriverLink.Driver {
  private static final Logger LOG = LoggerFactory.getLogger(DriverGuard.class);
  private static final int RECOVERY_THREADS = 8;
  private static final int IDLE_THREAD_SECONDS = 60;
  private static final int SHUTDOWN_SECONDS = 5;

  final SparkEnv env;
  final MapOutputTrackerMaster tracker;
  final Settings settings;
  final Metrics metrics;
  final Roster roster = new Roster();
  private final SparkContext context;
  private final CoverageListener coverage = new CoverageListener(this);
  private final ExecutorService recoveryThreads =
      ThreadUtils.newDaemonCachedThreadPool("shuffle-seal", RECOVERY_THREADS, IDLE_THREAD_SECONDS);

  public DriverGuard(SparkContext context, Settings settings, Metrics metrics) {
    this.context = context;
    this.env = context.env();
    this.tracker = (MapOutputTrackerMaster) env.mapOutputTracker();
    this.settings = settings;
    this.metrics = metrics;
  }

  /** Starts to listen. Returns the link for an executor inside this JVM. */
  public DriverLink start() {
    context.addSparkListener(coverage);
    return DriverLink.serve(env.rpcEnv(), this);
  }

  /** Notes that a shuffle goes through the plugin's shuffle manager. */
  public void onShuffleCreated(int shuffleId) {
    coverage.addManagedShuffle(shuffleId);
  }

  /** Puts Spark's record of a shuffle under watch. Does nothing if there is none, or if it is. */
  public void watch(int shuffleId, int partitions) {
    HookedShuffleStatus.<ShuffleHealer>install(
        tracker, shuffleId, shuffle -> new ShuffleHealer(this, shuffle, shuffleId, partitions));
  }

  @Override
  public void greet(String executorId, ExecutorLink executor) {
    roster.join(executorId, executor);
  }

  @Override
  public CompletableFuture<Outcome> report(Report report) {
    return CompletableFuture.supplyAsync(
        () ->
            HookedShuffleStatus.hookOf(tracker, report.shuffleId, ShuffleHealer.class)
                .orElseThrow(
                    () -> new IllegalStateException("Shuffle " + report.shuffleId + " is gone"))
                .heal(report),
        this::timed);
  }

  @Override
  public void cancelStage(int stageId, String reason) {
    context.cancelStage(stageId, reason);
  }

  /** Gives incidents that no task waits for a moment to reach the log. */
  public void stop() {
    context.removeSparkListener(coverage);
    recoveryThreads.shutdown();
    try {
      recoveryThreads.awaitTermination(SHUTDOWN_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    recoveryThreads.shutdownNow();
  }

  TrueLengths trueLengths() {
    return new TrueLengths(roster, env.blockManager(), settings.recovery() == Recovery.REPAIR);
  }

  /** Never throws. An exception on a pool's thread would end the application, so it is logged. */
  void inBackground(Runnable recovery) {
    try {
      timed(
          () -> {
            try {
              recovery.run();
            } catch (RuntimeException e) {
              LOG.error("Recovery failed; the first reader of the status will try again", e);
            }
          });
    } catch (RejectedExecutionException e) {
      LOG.warn("Found a damaged map status while the application was stopping");
    }
  }

  private void timed(Runnable recovery) {
    recoveryThreads.execute(
        () -> {
          long start = System.nanoTime();
          recovery.run();
          metrics.recoveryNanos.inc(System.nanoTime() - start);
        });
  }
}
