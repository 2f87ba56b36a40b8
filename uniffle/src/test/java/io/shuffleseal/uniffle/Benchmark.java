package io.shuffleseal.uniffle;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.uniffle.cluster.Cluster;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;

/**
 * The wall time of healthy SQL jobs that do nothing but shuffle, under Uniffle's own manager and
 * under ours. Each gets a new executor in turn. A neighbour can only slow a run, so the best
 * counts.
 */
public final class Benchmark {
  private static final int RUNS = 6;

  private enum Shape {
    LONG_TASKS(8_000_000, 4, 8),
    SHORT_TASKS(2_000_000, 100, 100);

    final String query;

    Shape(int rows, int maps, int partitions) {
      query =
          String.format(
              "SELECT /*+ REPARTITION(%s, id) */ id, id * 31 FROM range(0, %s, 1, %s)",
              partitions, rows, maps);
    }
  }

  private Benchmark() {}

  /** Takes the number of turns. */
  public static void main(String[] arguments) {
    Map<String, List<Long>> millis = new HashMap<>();
    try (Cluster cluster = Cluster.start(2)) {
      for (int turn = 0; turn < Integer.parseInt(arguments[0]); turn++) {
        // Each goes first as often as the other, since the driver's JVM keeps warming up.
        measure(cluster, turn % 2 == 0 ? Bed.STOCK : Bed.SEALED, millis);
        measure(cluster, turn % 2 == 0 ? Bed.SEALED : Bed.STOCK, millis);
      }
    }
    for (Shape shape : Shape.values()) {
      List<Long> stock = millis.get(shape + Bed.STOCK);
      List<Long> sealed = millis.get(shape + Bed.SEALED);
      double ratio = (double) Collections.min(sealed) / Collections.min(stock);
      System.out.printf(
          "%s: %+.1f%%. Each executor's best ms: %s against %s%n",
          shape, 100 * (ratio - 1), sealed, stock);
    }
  }

  private static void measure(Cluster cluster, String manager, Map<String, List<Long>> millis) {
    SparkConf conf =
        cluster
            .configure(App.cluster(1))
            .set("spark.shuffle.manager", manager)
            .set("spark.executor.extraJavaOptions", "-XX:+UseParallelGC -Xms1g");
    try (App app = App.start(conf, 1)) {
      cluster.warmUp(app);
      SparkSession session = SparkSession.builder().sparkContext(app.spark.sc()).getOrCreate();
      Map<Shape, Long> bestNanos = new EnumMap<>(Shape.class);
      for (int run = 0; run < RUNS; run++) {
        for (Shape shape : Shape.values()) {
          long start = System.nanoTime();
          session.sql(shape.query).write().format("noop").mode("overwrite").save();
          bestNanos.merge(shape, System.nanoTime() - start, Math::min);
          System.gc(); // Spark then has the servers drop the shuffle.
        }
      }
      bestNanos.forEach(
          (shape, nanos) ->
              millis
                  .computeIfAbsent(shape + manager, key -> new ArrayList<>())
                  .add(nanos / 1_000_000));
    }
  }
}
