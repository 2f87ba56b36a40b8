package io.shuffleseal.spark.internal;

import io.shuffleseal.spark.internal.compat.SparkInternals;
import io.shuffleseal.spark.internal.config.Metrics;
import io.shuffleseal.spark.internal.config.Settings;
import io.shuffleseal.spark.internal.executor.ExecutorGuard;
import io.shuffleseal.spark.internal.rpc.DriverLink;
import io.shuffleseal.spark.internal.status.StatusLayout;
import java.util.Map;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.slf4j.LoggerFactory;

/**
 * Starts an executor's part, if the driver has decided to protect the application. It lasts until
 * the JVM ends, so that tasks which finish during shutdown are still stamped and checked.
 */
public final class ExecutorLifecycle implements ExecutorPlugin {
  @Override
  public void init(PluginContext plugin, Map<String, String> fromDriver) {
    if (plugin.executorID().equals("driver")) {
      return; // Local mode: the driver has started this part itself.
    }
    Metrics metrics = new Metrics(plugin.metricRegistry());
    if (!Boolean.parseBoolean(fromDriver.get(DriverLifecycle.ACTIVE))) {
      return;
    }
    SparkEnv env = SparkEnv.get();
    Settings settings = new Settings(env.conf());
    // One executor cannot opt out, so a failure here stops it whatever onUnsupported says.
    StatusLayout.check();
    SparkInternals.check();
    if (!SealingShuffleManager.install(env)) {
      return; // A later plugin chose another manager, and the driver has said so.
    }
    ExecutorGuard executor = new ExecutorGuard(env, settings, metrics, DriverLink.connect(env));
    new Protection(null, executor, null).start();
    metrics.setProtected(true);
    LoggerFactory.getLogger(ExecutorLifecycle.class).info(settings.startUpLine());
  }
}
