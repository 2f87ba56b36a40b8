package io.shuffleseal.spark.bench;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.Flood;
import java.io.IOException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAccumulator;
import org.apache.spark.SparkConf;

/** How long a reader waits when 200,000 statuses are damaged, and what the driver's heap does. */
public final class FloodBenchmark {
  private static final int PARTITIONS = 200;

  private FloodBenchmark() {}

  public static void main(String[] arguments) throws IOException {
    run("the default budget", App.withPlugin(App.local()));
    run("maxTime=5s", App.withPlugin(App.local()).set(App.REBUILD_TIME, "5s"));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The sampler ends with its pool.
  private static void run(String label, SparkConf conf) throws IOException {
    try (App app = new App(conf)) {
      Flood flood = new Flood(app, PARTITIONS, Flood.MAPS);
      long before = Flood.liveBytes();
      LongAccumulator peak = new LongAccumulator(Math::max, before);
      ScheduledExecutorService sampler = Executors.newSingleThreadScheduledExecutor();
      sampler.scheduleWithFixedDelay(
          () -> peak.accumulate(Flood.liveBytes()), 2, 2, TimeUnit.SECONDS);
      long start = System.nanoTime();
      flood.strikeAndRead();
      double seconds = (System.nanoTime() - start) / 1e9;
      sampler.shutdownNow();
      System.out.printf(
          "%s: %.1f s, %,d rebuilt, %,d to rerun; live heap %d MB before, %d at most, %d after%n",
          label,
          seconds,
          App.metric("healedByRebuild"),
          App.metric("healedByRerun"),
          before >> 20,
          peak.get() >> 20,
          Flood.liveBytes() >> 20);
    }
  }
}
