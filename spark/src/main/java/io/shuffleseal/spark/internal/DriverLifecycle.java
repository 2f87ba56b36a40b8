package io.shuffleseal.spark.internal;

import io.shuffleseal.spark.internal.config.Metrics;
import io.shuffleseal.spark.internal.config.Settings;
import io.shuffleseal.spark.internal.driver.DriverGuard;
import io.shuffleseal.spark.internal.driver.Protection;
import io.shuffleseal.spark.internal.executor.ExecutorGuard;
import io.shuffleseal.spark.internal.executor.LentCopies;
import io.shuffleseal.spark.internal.hooks.SparkInternals;
import io.shuffleseal.spark.internal.journal.Coverage;
import io.shuffleseal.spark.internal.journal.Journal;
import io.shuffleseal.spark.internal.rows.ExecutorRows;
import io.shuffleseal.spark.internal.rpc.DriverLink;
import io.shuffleseal.spark.internal.status.StatusLayout;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides whether the application is protected, and starts and stops the driver's part. */
public final class DriverLifecycle implements DriverPlugin {
  /** The id under which tasks send their facts. It is missing if executors are to do nothing. */
  static final String RESULT_CHANNEL = "resultChannel";

  static final String COUNTS_ROWS = "countsRows";

  private static final Logger LOG = LoggerFactory.getLogger(DriverLifecycle.class);

  private SparkEnv env;
  private Journal journal;
  private Protection protection;
  private DriverGuard driver;

  @Override
  public Map<String, String> init(SparkContext context, PluginContext plugin) {
    env = context.env();
    start(context, new Metrics(plugin.metricRegistry()));
    Map<String, String> forExecutors = new HashMap<>();
    if (driver != null) {
      forExecutors.put(RESULT_CHANNEL, String.valueOf(driver.resultChannel()));
      forExecutors.put(COUNTS_ROWS, String.valueOf(driver.countsRows()));
    }
    return forExecutors;
  }

  private void start(SparkContext context, Metrics metrics) {
    SparkConf conf = env.conf();
    for (String key : Settings.misspeltKeys(conf)) {
      LOG.warn("shuffle-seal has no setting {}, and ignores it. Keys are case-sensitive.", key);
    }
    journal = new Journal(context);
    if (!Settings.isEnabled(conf)) {
      LOG.warn("shuffle-seal is loaded but off, since {} is false.", Settings.ENABLED);
      Coverage off = new Coverage();
      off.reason = Settings.ENABLED + " is off";
      journal.announce(off);
      return;
    }
    Settings settings = new Settings(conf);
    protection = new Protection(settings, metrics, journal);
    try {
      StatusLayout.check();
      SparkInternals.check();
      driver = new DriverGuard(context, settings, metrics, journal, protection);
    } catch (UnsupportedOperationException | LinkageError e) {
      refuse("it does not know this Spark " + context.version() + " (" + e.getMessage() + ")");
      return;
    }

    DriverLink link = driver.start();
    if (context.isLocal()) {
      LentCopies copies = new LentCopies(driver::lend, driver.tracker::containsShuffle);
      ExecutorRows rows =
          new ExecutorRows(driver.resultChannel(), driver.countsRows(), settings.checksRows());
      driver.tracker.guardReaders(new ExecutorGuard(env, settings, metrics, link, copies, rows));
    }
  }

  /** By now all plugins have started, and Spark has made its shuffle manager. */
  @Override
  public void registerMetrics(String appId, PluginContext plugin) {
    journal.start();
    if (driver == null) {
      return;
    }
    if (env.mapOutputTracker() == driver.tracker) {
      driver.announce();
    } else {
      refuse("another plugin has put in a " + env.mapOutputTracker().getClass().getName());
    }
  }

  /** Returns only if the operator has chosen to run unprotected. */
  private void refuse(String why) {
    protection
        .cannotProtect("this application", why)
        .ifPresent(
            refusal -> {
              throw new UnsupportedOperationException(refusal);
            });
  }

  @Override
  public void shutdown() {
    if (driver != null) {
      driver.stop();
    }
    if (journal != null) {
      journal.stop();
    }
  }
}
