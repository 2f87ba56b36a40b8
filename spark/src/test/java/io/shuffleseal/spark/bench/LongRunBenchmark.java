package io.shuffleseal.spark.bench;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.Flood;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import scala.Tuple2;

/** The driver's live heap and resident memory over 10,000 shuffles. */
public final class LongRunBenchmark {
  private static final int BATCHES = 10_000;
  private static final int BATCHES_PER_READING = 2_500;

  private LongRunBenchmark() {}

  /** Takes "jobs" for small jobs, or "batches" for those of Structured Streaming. */
  public static void main(String[] arguments) throws Exception {
    // Spark's own history would otherwise grow for the first thousands of batches.
    SparkConf conf =
        App.withPlugin(App.local())
            .set("spark.sql.ui.retainedExecutions", "10")
            .set("spark.ui.retainedJobs", "10")
            .set("spark.ui.retainedStages", "10");
    try (App app = new App(conf)) {
      if (arguments[0].equals("jobs")) {
        runJobs(app);
      } else {
        runBatches(app);
      }
    }
  }

  private static void runJobs(App app) throws Exception {
    for (int job = 1; job <= BATCHES; job++) {
      app.spark
          .parallelize(Arrays.asList(1, 2), 1)
          .mapToPair(n -> new Tuple2<>(n, n))
          .partitionBy(new HashPartitioner(1))
          .count();
      if (job % BATCHES_PER_READING == 0) {
        report(app, job);
      }
    }
  }

  private static void runBatches(App app) throws Exception {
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

  private static void report(App app, long shuffles) throws InterruptedException, IOException {
    app.takeAccounts();
    // Spark cleans a shuffle up once a collection has found it unreachable.
    do {
      Flood.liveBytes();
      Thread.sleep(500);
    } while (app.tracker().shuffleStatuses().size() > 10);
    String resident =
        Files.readAllLines(Paths.get("/proc/self/status")).stream()
            .filter(line -> line.startsWith("VmRSS"))
            .findAny()
            .get();
    System.out.printf(
        "%,d shuffles: %,d KB of live heap, %s, %,d accounts balanced%n",
        shuffles, Flood.liveBytes() >> 10, resident, App.metric("readsBalanced"));
  }
}
