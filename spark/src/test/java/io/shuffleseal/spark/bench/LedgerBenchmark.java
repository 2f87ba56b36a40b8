package io.shuffleseal.spark.bench;

import io.shuffleseal.spark.live.App;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.SparkSession;

/**
 * The task time of a SQL job that does nothing but shuffle, under each audit and under Spark's own
 * row checksum. Each gets new executors in turn. A neighbour can only slow a run, so the best
 * counts.
 */
public final class LedgerBenchmark {
  private static final String ROW_CHECKSUM = "Spark's row checksum";
  private static final List<String> MODES = Arrays.asList("off", "count", "content", ROW_CHECKSUM);
  private static final int RUNS = 5;

  private enum Shape {
    BYTES_24(8_000_000, "id * 31"),
    BYTES_1024(400_000, "repeat(hex(xxhash64(id) | 1152921504606846976), 62)");

    final int rows;
    final String value;

    Shape(int rows, String value) {
      this.rows = rows;
      this.value = value;
    }
  }

  private LedgerBenchmark() {}

  /** Takes the number of turns. */
  public static void main(String[] arguments) {
    Map<String, Long> bestMillis = new LinkedHashMap<>();
    for (int turn = 0; turn < Integer.parseInt(arguments[0]); turn++) {
      MODES.forEach(mode -> measure(mode, bestMillis));
    }
    for (Shape shape : Shape.values()) {
      double off = bestMillis.get(shape + "off");
      for (String mode : MODES) {
        long millis = bestMillis.get(shape + mode);
        System.out.printf(
            "%s, %s: %,d ms, %+.1f%%, %+.1f ns a row%n",
            shape, mode, millis, 100 * (millis - off) / off, 1e6 * (millis - off) / shape.rows);
      }
    }
  }

  private static void measure(String mode, Map<String, Long> bestMillis) {
    String hasChecksum = String.valueOf(mode.equals(ROW_CHECKSUM));
    SparkConf conf =
        App.withPlugin(App.cluster(1))
            .set(App.AUDIT, mode.equals(ROW_CHECKSUM) ? "off" : mode)
            .set("spark.shuffle.sort.bypassMergeThreshold", "200")
            .set("spark.sql.shuffle.orderIndependentChecksum.enabled", hasChecksum)
            .set(
                "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch",
                hasChecksum);
    try (App app = App.start(conf, 1)) {
      LongAdder taskMillis = new LongAdder();
      app.spark
          .sc()
          .addSparkListener(
              new SparkListener() {
                @Override
                public void onTaskEnd(SparkListenerTaskEnd event) {
                  taskMillis.add(event.taskMetrics().executorRunTime());
                }
              });
      for (int run = 0; run < RUNS; run++) {
        for (Shape shape : Shape.values()) {
          String query =
              String.format(
                  "SELECT /*+ REPARTITION(8, id) */ id, %s FROM range(0, %s, 1, 4)",
                  shape.value, shape.rows);
          SparkSession.builder()
              .getOrCreate()
              .sql(query)
              .write()
              .format("noop")
              .mode("overwrite")
              .save();
          app.drainEvents();
          bestMillis.merge(shape + mode, taskMillis.sumThenReset(), Math::min);
        }
      }
    }
  }
}
