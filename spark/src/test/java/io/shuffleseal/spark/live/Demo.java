package io.shuffleseal.spark.live;

import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;

/** Runs three faults on stock Spark, each without the plugin and with it. */
public final class Demo {
  private static final RddJob JOB = new RddJob(8, 200, 33_600);

  private Demo() {}

  public static void main(String[] args) {
    System.out.printf("Spark %s.%n", App.SPARK_VERSION);
    boolean status =
        show(
            "One byte of one map's status changes on the driver.",
            JOB.expectedRows(),
            app -> Place.DRIVER_OBJECT.stage(app, JOB, Fault.BLOCK_EMPTIED).rows());
    boolean block = show("One bit flips in a shuffle file.", Rows.EXPECTED, Demo::flipBit);
    boolean executor =
        show(
            "No damage at all: an executor is lost while a shuffle by random keys is read.",
            Rows.EXPECTED,
            Demo::loseExecutor);
    if (!status || !block || !executor) {
      throw new AssertionError("The demo did not go as it should");
    }
  }

  /** Returns whether the rows were wrong on stock Spark, and right with the plugin. */
  private static boolean show(
      String fault, List<String> expected, Function<App, List<String>> job) {
    System.out.printf("%n%s%n%n", fault);
    SparkConf stock = App.local().set("spark.io.compression.codec", "zstd");
    boolean isRightOnStock = run("stock Spark", stock.clone(), expected, job);
    return run("with shuffle-seal", App.withPlugin(stock), expected, job) && !isRightOnStock;
  }

  private static boolean run(
      String label, SparkConf conf, List<String> expected, Function<App, List<String>> job) {
    try (App app = new App(Saboteur.in(conf))) {
      List<String> rows = job.apply(app);
      Set<String> missing = new HashSet<>(expected);
      missing.removeAll(new HashSet<>(rows));
      int wrong = rows.size() - (expected.size() - missing.size());
      System.out.printf(
          "  %-20s%,d rows, %s%n",
          label,
          rows.size(),
          rows.equals(expected)
              ? "all correct"
              : String.format(
                  "%,d missing, %,d doubled or changed, and no error", missing.size(), wrong));
      for (String incident : app.log.startingWith("WARN")) {
        System.out.printf("%n  %s%n", incident.replace(". ", ".\n       "));
      }
      return rows.equals(expected);
    }
  }

  private static List<String> flipBit(App app) {
    Rows rows = Rows.sql(app);
    FileFault.flip(rows.shuffle, 0, 0);
    return rows.read();
  }

  /** The lost executor had written a quarter of the maps. */
  private static List<String> loseExecutor(App app) {
    JavaRDD<String> spread =
        app.spark
            .parallelize(Rows.EXPECTED, Rows.MAPS)
            .keyBy(row -> new Random().nextInt())
            .partitionBy(new HashPartitioner(Rows.PARTITIONS))
            .values();
    spread.count();
    int shuffleId = Shuffle.latest(app, Rows.PARTITIONS).id;
    Saboteur.before(
        task -> task.partitionId() == Rows.PARTITIONS / 2, () -> Saboteur.loseMap(shuffleId, 0));
    return Rows.sorted(Rows.shuffledAgain(spread));
  }
}
