package io.shuffleseal.uniffle;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.uniffle.cluster.Cluster;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Runs two faults under Uniffle's own manager, and then under ours. */
public final class Demo {
  private Demo() {}

  public static void main(String[] arguments) {
    System.out.printf(
        "Spark %s shuffles %,d rows through %s servers.%n",
        App.SPARK_VERSION, Pipeline.ROWS, Bed.SERVERS);
    boolean isStockEverRight = run(Bed.STOCK).contains("right");
    if (isStockEverRight || !run(Bed.SEALED).equals(Arrays.asList("right", "right"))) {
      throw new AssertionError("The demo did not go as it should");
    }
  }

  private static List<String> run(String manager) {
    System.out.printf("%nspark.shuffle.manager=%s%n%n", manager);
    List<String> outcomes = new ArrayList<>();
    try (Cluster cluster = Cluster.start(Bed.SERVERS);
        Bed bed = new Bed(cluster, manager, Bed.Shape.LOCAL)) {
      for (Scenario scenario :
          Arrays.asList(Scenario.RESTART_BEFORE_THE_READ, Scenario.KILL_IN_THE_WRITE)) {
        String outcome = scenario.outcome(bed);
        outcomes.add(outcome);
        System.out.printf("  %s: %s%n", scenario, outcome);
        bed.serverIncidents()
            .forEach(
                line -> System.out.printf("%n      %s%n%n", line.replace(". ", ".\n           ")));
        bed.reset();
      }
    }
    return outcomes;
  }
}
