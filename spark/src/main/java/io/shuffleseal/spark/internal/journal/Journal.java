package io.shuffleseal.spark.internal.journal;

import java.util.function.Consumer;
import org.apache.spark.SparkContext;

/** Puts the coverage and the incidents into the event log and the UI. */
public final class Journal {
  /** For {@code DriverPlugin.init}. */
  public Journal(SparkContext context) {}

  /** For {@code DriverPlugin.registerMetrics}. */
  public void start() {}

  /** The last call holds. */
  public void announce(Coverage coverage) {}

  /** Never blocks and never throws. Calls {@code withContext} exactly once. */
  public void record(Incident incident, Consumer<String> withContext) {
    withContext.accept("");
  }

  public void stop() {}
}
