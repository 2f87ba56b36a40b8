package io.shuffleseal.spark.live;

import java.util.Collections;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;

/** Plugins that set up what no setting can. */
public final class OtherPlugins {
  private OtherPlugins() {}

  /** Keeps the last of a {@link Query}'s maps waiting at a gate, with no change to its plan. */
  public static final class HoldLastMap implements SparkPlugin, ExecutorPlugin {
    static final String GATE = "holdLastMap.gate";

    @Override
    public DriverPlugin driverPlugin() {
      return null;
    }

    @Override
    public ExecutorPlugin executorPlugin() {
      return this;
    }

    @Override
    public void onTaskStart() {
      String gate = TaskContext.get().getLocalProperty(GATE);
      if (gate != null && TaskContext.getPartitionId() == Query.MAPS - 1) {
        Gate.named(gate).await();
      }
    }

    @Override
    public void shutdown() {}
  }

  /** Turns the native library off on executor 0. */
  public static final class FallbackOnExecutorZero implements SparkPlugin, ExecutorPlugin {
    @Override
    public DriverPlugin driverPlugin() {
      return null;
    }

    @Override
    public ExecutorPlugin executorPlugin() {
      return this;
    }

    @Override
    public void init(PluginContext context, Map<String, String> fromDriver) {
      if (context.executorID().equals("0")) {
        System.setProperty("shuffleseal.native", "off");
      }
    }

    @Override
    public void shutdown() {}
  }

  /** Overwrites one setting, after the plugins before it have started on the driver. */
  public static final class Overwrite implements SparkPlugin, DriverPlugin {
    static SparkConf afterShuffleSeal(SparkConf stock, String key, String value) {
      return App.withPlugin(stock)
          .set("spark.plugins", App.PLUGIN + "," + Overwrite.class.getName())
          .set("spark.overwrite.key", key)
          .set("spark.overwrite.value", value);
    }

    @Override
    public DriverPlugin driverPlugin() {
      return this;
    }

    @Override
    public ExecutorPlugin executorPlugin() {
      return null;
    }

    @Override
    public Map<String, String> init(SparkContext spark, PluginContext context) {
      SparkConf conf = context.conf();
      conf.set(conf.get("spark.overwrite.key"), conf.get("spark.overwrite.value"));
      return Collections.emptyMap();
    }
  }
}
