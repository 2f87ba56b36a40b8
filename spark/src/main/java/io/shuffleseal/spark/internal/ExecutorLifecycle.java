package io.shuffleseal.spark.internal;

import io.shuffleseal.spark.internal.config.Metrics;
import io.shuffleseal.spark.internal.config.Settings;
import io.shuffleseal.spark.internal.executor.ExecutorGuard;
import io.shuffleseal.spark.internal.executor.FetchedCopies;
import io.shuffleseal.spark.internal.hooks.HookedMaster;
import io.shuffleseal.spark.internal.hooks.HookedWorker;
import io.shuffleseal.spark.internal.hooks.SparkInternals;
import io.shuffleseal.spark.internal.rows.ExecutorRows;
import io.shuffleseal.spark.internal.rpc.DriverLink;
import io.shuffleseal.spark.internal.status.StatusLayout;
import java.util.Map;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts an executor's part, if the driver has decided to protect the application. It lasts until
 * the JVM ends, so that tasks which finish during shutdown are still stamped and checked.
 */
public final class ExecutorLifecycle implements ExecutorPlugin {
  private static final Logger LOG = LoggerFactory.getLogger(ExecutorLifecycle.class);

  private volatile ExecutorGuard guard;

  @Override
  public void init(PluginContext plugin, Map<String, String> fromDriver) {
    SparkEnv env = SparkEnv.get();
    if (plugin.executorID().equals("driver")) {
      // Local mode: the driver has started this part itself.
      if (env.mapOutputTracker() instanceof HookedMaster) {
        guard = (ExecutorGuard) ((HookedMaster) env.mapOutputTracker()).readers();
      }
      return;
    }
    Metrics metrics = new Metrics(plugin.metricRegistry());
    String channel = fromDriver.get(DriverLifecycle.RESULT_CHANNEL);
    if (channel == null) {
      return;
    }
    Settings settings = new Settings(env.conf());
    boolean countsRows = Boolean.parseBoolean(fromDriver.get(DriverLifecycle.COUNTS_ROWS));
    try {
      start(
          env,
          settings,
          metrics,
          new ExecutorRows(Long.parseLong(channel), countsRows, settings.checksRows()));
    } catch (Exception | LinkageError e) {
      // One executor cannot opt out, so this stops it whatever onUnsupported says.
      if (settings.rules().intervenes()) {
        throw e;
      }
      LOG.warn("shuffle-seal could not start on this executor, which runs UNPROTECTED", e);
    }
  }

  private void start(SparkEnv env, Settings settings, Metrics metrics, ExecutorRows rows) {
    String startUpLine = settings.startUpLine("this executor's shuffles");
    StatusLayout.check();
    SparkInternals.check();
    HookedWorker tracker = HookedWorker.copyOf(env);
    DriverLink driver = DriverLink.connect(env);
    FetchedCopies copies = new FetchedCopies(tracker, driver, settings.rules());
    guard = new ExecutorGuard(env, settings, metrics, driver, copies, rows);
    tracker.install(env, guard);
    metrics.setGuarded(true, settings.sealsBlocks(), rows.countsRows(), settings.checksRows());
    LOG.info(startUpLine);
  }

  @Override
  public void onTaskStart() {
    if (guard != null) {
      guard.beforeTask();
    }
  }
}
