package io.shuffleseal.spark.bench;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.Flood;
import java.util.concurrent.Semaphore;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;

/** The driver's live heap over 10,000 batches of Structured Streaming, each with a shuffle. */
public final class LongRunBenchmark {
  private static final int BATCHES = 10_000;
  private static final int BATCHES_PER_READING = 2_500;

  private LongRunBenchmark() {}

  public static void main(String[] arguments) throws Exception {
    // Spark's own history would otherwise grow for the first thousands of batches.
    SparkConf conf =
        App.withPlugin(App.local())
            .set("spark.sql.ui.retainedExecutions", "10")
            .set("spark.ui.retainedJobs", "10")
            .set("spark.ui.retainedStages", "10");
    try (App app = new App(conf)) {
      Semaphore done = new Semaphore(0);
      VoidFunction2<Dataset<Row>, Long> count =
          (rows, batch) -> {
            rows.write().format("noop").mode("append").save();
            if ((batch + 1) % BATCHES_PER_READING == 0) {
              report(app, batch + 1);
            }
            done.release();
          };
      StreamingQuery query =
          SparkSession.builder()
              .getOrCreate()
              .readStream()
              .format("rate-micro-batch")
              .option("rowsPerBatch", 2)
              .option("numPartitions", 1)
              .load()
              .repartition(2)
              .writeStream()
              .foreachBatch(count)
              .start();
      while (done.availablePermits() < BATCHES) {
        query.awaitTermination(1_000);
      }
      query.stop();
    }
  }

  private static void report(App app, long batches) throws InterruptedException {
    app.takeAccounts();
    // Spark cleans a shuffle up once a collection has found it unreachable.
    do {
      Flood.liveBytes();
      Thread.sleep(500);
    } while (app.tracker().shuffleStatuses().size() > 10);
    System.out.printf(
        "%,d batches: %,d KB, %,d accounts balanced%n",
        batches, Flood.liveBytes() >> 10, App.metric("readsBalanced"));
  }
}
