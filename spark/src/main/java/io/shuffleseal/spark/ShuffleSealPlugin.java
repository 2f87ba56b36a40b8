package io.shuffleseal.spark;

import io.shuffleseal.spark.internal.DriverLifecycle;
import io.shuffleseal.spark.internal.ExecutorLifecycle;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;

/**
 * Detects damaged map statuses in stock Spark, and heals them. Name this class in {@code
 * spark.plugins}, and set {@code spark.shuffle.mapStatus.checksum.enabled=true}.
 */
public final class ShuffleSealPlugin implements SparkPlugin {
  @Override
  public DriverPlugin driverPlugin() {
    return new DriverLifecycle();
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new ExecutorLifecycle();
  }
}
