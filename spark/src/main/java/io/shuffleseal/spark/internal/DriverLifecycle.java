package io.shuffleseal.spark.internal;

import io.shuffleseal.spark.internal.compat.SparkInternals;
import io.shuffleseal.spark.internal.config.Metrics;
import io.shuffleseal.spark.internal.config.Settings;
import io.shuffleseal.spark.internal.driver.DriverGuard;
import io.shuffleseal.spark.internal.executor.ExecutorGuard;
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
  /** Tells executors the decision. */
  static final String ACTIVE = "active";

  private static final Logger LOG = LoggerFactory.getLogger(DriverLifecycle.class);
  private static final String APPLICATION = "this application";

  private SparkEnv env;
  private Protection protection;

  @Override
  public Map<String, String> init(SparkContext context, PluginContext plugin) {
    env = context.env();
    start(context, new Metrics(plugin.metricRegistry()));
    return Collections.singletonMap(ACTIVE, String.valueOf(protection != null));
  }

  private void start(SparkContext context, Metrics metrics) {
    SparkConf conf = env.conf();
    for (String key : Settings.misspeltKeys(conf)) {
      LOG.warn("shuffle-seal has no setting {}, and ignores it. Keys are case-sensitive.", key);
    }
    if (!Settings.isEnabled(conf)) {
      LOG.warn("shuffle-seal is loaded but off. To turn it on, set {}=true.", Settings.ENABLED);
      return;
    }
    Settings settings = new Settings(conf);
    String startUpLine = settings.startUpLine();
    Unsupported unsupported = new Unsupported(settings, metrics);
    if (!install(context, unsupported)) {
      return;
    }

    DriverGuard driver = new DriverGuard(context, settings, metrics);
    DriverLink link = driver.start();
    ExecutorGuard executor =
        context.isLocal() ? new ExecutorGuard(env, settings, metrics, link) : null;
    protection = new Protection(driver, executor, unsupported);
    protection.start();
    metrics.setProtected(true);
    LOG.info(startUpLine);
    if (conf.getBoolean("spark.shuffle.push.enabled", false)) {
      LOG.warn(
          "shuffle-seal does not cover the merged statuses of push-based shuffle. They are used as"
              + " usual, and the statuses of maps are protected.");
    }
  }

  private boolean install(SparkContext context, Unsupported unsupported) {
    String obstacle;
    try {
      StatusLayout.check();
      SparkInternals.check();
      if (SealingShuffleManager.install(env)) {
        return true;
      }
      obstacle = otherManager();
    } catch (UnsupportedOperationException | LinkageError e) {
      obstacle = "it does not know this Spark " + context.version() + " (" + e.getMessage() + ")";
    }
    unsupported.raise(APPLICATION, obstacle);
    return false;
  }

  /** By now Spark has made its shuffle manager, which a later plugin may have chosen. */
  @Override
  public void registerMetrics(String appId, PluginContext plugin) {
    if (protection != null && !(env.shuffleManager() instanceof SealingShuffleManager)) {
      protection.unsupported.raise(APPLICATION, otherManager());
      shutdown();
    }
  }

  private String otherManager() {
    return "it works only with Spark's sort shuffle, and the shuffle manager is "
        + SealingShuffleManager.nameOfChosen(env);
  }

  @Override
  public void shutdown() {
    if (protection != null) {
      protection.stop();
      protection = null;
    }
  }
}
