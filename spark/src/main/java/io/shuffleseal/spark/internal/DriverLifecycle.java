package io.shuffleseal.spark.internal;

import io.shuffleseal.internal.NativeLibrary;
import io.shuffleseal.spark.internal.compat.SparkInternals;
import io.shuffleseal.spark.internal.config.Metrics;
import io.shuffleseal.spark.internal.config.Settings;
import io.shuffleseal.spark.internal.driver.DriverGuard;
import io.shuffleseal.spark.internal.driver.Protection;
import io.shuffleseal.spark.internal.executor.ExecutorGuard;
import io.shuffleseal.spark.internal.executor.LentCopies;
import io.shuffleseal.spark.internal.journal.Coverage;
import io.shuffleseal.spark.internal.journal.Journal;
import io.shuffleseal.spark.internal.ledger.Audit;
import io.shuffleseal.spark.internal.rpc.DriverLink;
import io.shuffleseal.spark.internal.status.StatusLayout;
import java.util.Collections;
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
  /** Tells executors what the row ledger compares. It is missing if they are to do nothing. */
  static final String AUDIT = "audit";

  private static final Logger LOG = LoggerFactory.getLogger(DriverLifecycle.class);

  private SparkEnv env;
  private Journal journal;
  private Protection protection;
  private DriverGuard driver;
  private Audit audit;

  @Override
  public Map<String, String> init(SparkContext context, PluginContext plugin) {
    env = context.env();
    start(context, new Metrics(plugin.metricRegistry()));
    return driver == null ? Collections.emptyMap() : Collections.singletonMap(AUDIT, audit.name());
  }

  private void start(SparkContext context, Metrics metrics) {
    SparkConf conf = env.conf();
    for (String key : Settings.misspeltKeys(conf)) {
      LOG.warn("shuffle-seal has no setting {}, and ignores it. Keys are case-sensitive.", key);
    }
    journal = new Journal(context);
    if (!Settings.isEnabled(conf)) {
      LOG.warn("shuffle-seal is loaded but off. To turn it on, set {}=true.", Settings.ENABLED);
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
    audit = usableAudit(settings.audit());
    DriverLink link = driver.start();
    if (context.isLocal()) {
      LentCopies copies = new LentCopies(driver::lend, driver.tracker::containsShuffle);
      driver.tracker.guardReaders(new ExecutorGuard(env, settings, metrics, link, copies, audit));
    }
    LOG.info(settings.startUpLine());
  }

  private Audit usableAudit(Audit wanted) {
    String obstacle = null;
    if (env.conf().getBoolean("spark.shuffle.useOldFetchProtocol", false)) {
      obstacle = "with the old fetch protocol, the attempts of a map cannot be told apart";
    } else if (!NativeLibrary.isUsable()) {
      obstacle = "the driver has no native library";
    }
    if (wanted == Audit.OFF || obstacle == null) {
      return wanted;
    }
    LOG.warn("shuffle-seal's row ledger is off: {}. Map statuses are still protected.", obstacle);
    return Audit.OFF;
  }

  /** By now all plugins have started, and Spark has made its shuffle manager. */
  @Override
  public void registerMetrics(String appId, PluginContext plugin) {
    journal.start();
    if (driver == null) {
      return;
    }
    if (env.mapOutputTracker() == driver.tracker) {
      driver.announce(audit);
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
