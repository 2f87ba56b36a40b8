package io.shuffleseal.spark.live;

import java.util.List;
import java.util.SplittableRandom;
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
    System.out.printf("%nAct two. The damage: one map's data file is cut short.%n%n");
    boolean cut = runWithCutFile("cut", App.local());
    boolean caught = runWithCutFile("cut, with shuffle-seal", App.withPlugin(App.local()));
    if (!healthy || damaged || !healed || cut || !caught) {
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

  /** Returns whether no wrong rows came out. */
  private static boolean runWithCutFile(String label, SparkConf conf) {
    try (App app = new App(conf)) {
      Rows rows = Rows.sql(app);
      FileFault.CUT_AT_BLOCK.strike(rows.shuffle, new SplittableRandom(1));
      try {
        System.out.printf(
            "  %-28s%,d of %,d rows, and no error%n", label, rows.read().size(), Rows.COUNT);
        return false;
      } catch (Exception e) {
        System.out.printf(
            "  %-28sthe job fails:%n%n  %s%n%n",
            label, app.log.doubts().get(0).replace(". ", ".\n       "));
        List<String> again = rows.read();
        System.out.printf(
            "  %-28s%,d rows, %s%n",
            "the same action again",
            again.size(),
            again.equals(rows.expected) ? "all correct" : "WRONG");
        return again.equals(rows.expected);
      }
    }
  }
}
