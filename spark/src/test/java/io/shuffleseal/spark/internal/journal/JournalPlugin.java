package io.shuffleseal.spark.internal.journal;

import io.shuffleseal.spark.internal.hooks.HookedScheduler;
import io.shuffleseal.spark.internal.hooks.ResultChannel;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;

/** A plugin that is only a journal, so that Spark starts and stops it when it would ours. */
public final class JournalPlugin implements SparkPlugin, DriverPlugin {
  static volatile Journal journal;

  /** Runs as Spark stops its plugins. Spark 3 has stopped its listener bus by then. */
  static volatile Runnable atShutdown;

  private SparkContext context;

  @Override
  public DriverPlugin driverPlugin() {
    return this;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return null;
  }

  @Override
  public Map<String, String> init(SparkContext context, PluginContext plugin) {
    atShutdown = () -> {};
    this.context = context;
    journal = new Journal(context);
    journal.announce(Samples.coverage());
    return Collections.emptyMap();
  }

  @Override
  public void registerMetrics(String appId, PluginContext plugin) {
    journal.start();
    Object jobsOnly =
        java.lang.reflect.Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {HookedScheduler.Listener.class},
            (proxy, method, arguments) ->
                method.getName().equals("jobsChanged")
                    ? Journal.class.getMethod("jobsChanged", List.class).invoke(journal, arguments)
                    : false);
    new HookedScheduler(context, new ResultChannel(context))
        .install((HookedScheduler.Listener) jobsOnly);
  }

  @Override
  public void shutdown() {
    atShutdown.run();
    journal.stop();
  }
}
