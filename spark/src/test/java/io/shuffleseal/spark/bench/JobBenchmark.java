package io.shuffleseal.spark.bench;

import io.shuffleseal.spark.live.App;
import java.io.IOException;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.Locale;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import scala.Tuple2;

/**
 * A job that does nothing but shuffle, with and without the plugin in turns. Each block holds one
 * row, the least work that Spark can have for a block, so the plugin's share is at its largest.
 */
public final class JobBenchmark {
  private static final int MAPS = 1_000;
  private static final int PARTITIONS = 2_000;
  private static final int EXECUTORS = 2;

  private JobBenchmark() {}

  /** Takes the file to write, and the number of runs of each kind. */
  public static void main(String[] arguments) throws IOException {
    int pairs = Integer.parseInt(arguments[1]);
    Run[] stock = new Run[pairs];
    Run[] sealed = new Run[pairs];
    for (int pair = 0; pair < pairs; pair++) {
      // Each goes first as often as the other, so that a drift of the machine favours neither.
      boolean pluginFirst = pair % 2 == 1;
      (pluginFirst ? sealed : stock)[pair] = new Run(pluginFirst);
      (pluginFirst ? stock : sealed)[pair] = new Run(!pluginFirst);
    }

    String label = MAPS + " maps x " + PARTITIONS + " reducers, one row in each block";
    String runs =
        "medians of "
            + pairs
            + " runs on new executors, Spark "
            + org.apache.spark.package$.MODULE$.SPARK_VERSION();
    double[] sealedWall = each(sealed, run -> run.wallSeconds);
    double[] stockWall = each(stock, run -> run.wallSeconds);
    Report report = new Report();
    report.row(
        "job, by the plugin's timer",
        label,
        Report.median(each(sealed, run -> run.pluginSeconds)),
        Report.median(each(stock, run -> run.taskSeconds)),
        "s",
        "stamping and checking, against the time of all tasks without the plugin; " + runs);
    report.row(
        "job, wall clock",
        label,
        Report.median(sealedWall),
        Report.median(stockWall),
        "s",
        "with the plugin " + range(sealedWall) + ", without " + range(stockWall) + "; " + runs);
    report.save(Paths.get(arguments[0]));
  }

  private static double[] each(Run[] runs, ToDoubleFunction<Run> figure) {
    return Arrays.stream(runs).mapToDouble(figure).toArray();
  }

  private static String range(double[] seconds) {
    DoubleSummaryStatistics all = Arrays.stream(seconds).summaryStatistics();
    return String.format(Locale.ROOT, "%.1f to %.1f s", all.getMin(), all.getMax());
  }

  private static long shuffle(App app) {
    return app.spark
        .parallelize(Collections.nCopies(MAPS, 0), MAPS)
        .flatMapToPair(
            map ->
                IntStream.range(0, PARTITIONS).mapToObj(key -> new Tuple2<>(key, key)).iterator())
        .partitionBy(new HashPartitioner(PARTITIONS))
        .count();
  }

  private static long pluginNanos() {
    return App.metric("stampNanos") + App.metric("verifyNanos");
  }

  private static final class Run {
    final double wallSeconds;
    final double taskSeconds;
    final double pluginSeconds;

    Run(boolean withPlugin) {
      SparkConf conf =
          App.cluster(EXECUTORS)
              .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer");
      try (App app = App.start(withPlugin ? App.withPlugin(conf) : conf, EXECUTORS)) {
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
        long start = System.nanoTime();
        long rows = shuffle(app);
        wallSeconds = (System.nanoTime() - start) / 1e9;
        if (rows != (long) MAPS * PARTITIONS) {
          throw new IllegalStateException("the job returned " + rows + " rows");
        }
        app.drainEvents();
        taskSeconds = taskMillis.sum() / 1e3;
        pluginSeconds = withPlugin ? everywhere(app) / 1e9 : 0;
      }
    }

    private static long everywhere(App app) {
      return pluginNanos()
          + app.onEachExecutor(JobBenchmark::pluginNanos).stream().mapToLong(n -> n).sum();
    }
  }
}
