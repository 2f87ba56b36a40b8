package io.shuffleseal.spark.bench;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.Flood;
import java.util.Arrays;
import scala.Tuple2;

/**
 * The driver's live heap over 10,000 small jobs, each with a shuffle, as a stream's batches are.
 */
public final class LongRunBenchmark {
  private LongRunBenchmark() {}

  public static void main(String[] arguments) throws InterruptedException {
    try (App app = new App(App.withPlugin(App.local()))) {
      for (int batch = 1; batch <= 10_000; batch++) {
        app.spark
            .parallelize(Arrays.asList(1, 2), 1)
            .mapToPair(row -> new Tuple2<>(row, row))
            .groupByKey(1)
            .count();
        if (batch % 2_500 == 0) {
          app.takeAccounts();
          // Spark cleans a shuffle up once a collection has found it unreachable.
          do {
            Flood.liveBytes();
            Thread.sleep(500);
          } while (app.tracker().shuffleStatuses().size() > 10);
          System.out.printf(
              "%,d batches: %,d KB, %,d accounts balanced%n",
              batch, Flood.liveBytes() >> 10, App.metric("readsBalanced"));
        }
      }
    }
  }
}
