package io.shuffleseal.spark.live;

import java.util.List;
import org.apache.spark.SparkConf;

/** Runs one job on stock Spark three times: healthy, damaged, and damaged with the plugin. */
public final class Demo {
  private static final RddJob JOB = new RddJob(8, 200, 33_600);

  private Demo() {}

  public static void main(String[] args) {
    System.out.printf(
        "Spark %s shuffles %,d rows. The damage: one byte of one map's status, on the driver.%n%n",
        App.SPARK_VERSION, JOB.expectedRows().size());
    boolean healthy = run("healthy", App.local(), (statuses, partitions) -> {});
    boolean damaged = run("damaged", App.local(), Fault.BLOCK_EMPTIED);
    boolean healed =
        run("damaged, with shuffle-seal", App.withPlugin(App.local()), Fault.BLOCK_EMPTIED);
    if (!healthy || damaged || !healed) {
      throw new AssertionError("The demo did not go as it should");
    }
  }

  /** Returns whether the rows were the right ones. */
  private static boolean run(String label, SparkConf conf, Place.Damage damage) {
    try (App app = new App(conf)) {
      List<String> rows = Place.DRIVER_OBJECT.stage(app, JOB, damage).rows();
      boolean right = rows.equals(JOB.expectedRows());
      int lost = JOB.expectedRows().size() - rows.size();
      System.out.printf(
          "  %-28s%,d rows, %s%n",
          label, rows.size(), right ? "all correct" : lost + " lost, and no error");
      for (String incident : app.log.incidents()) {
        System.out.printf("%nThe driver's log:%n%n  %s%n", incident.replace(". ", ".\n       "));
      }
      return right;
    }
  }
}
