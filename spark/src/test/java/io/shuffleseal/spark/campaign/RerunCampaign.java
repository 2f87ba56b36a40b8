package io.shuffleseal.spark.campaign;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.LossyJobs;
import io.shuffleseal.spark.live.Saboteur;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Runs {@link LossyJobs}, and fails at the first wrong result or healthy job that is stopped. */
public final class RerunCampaign {
  /** So that the files of earlier jobs do not pile up. */
  private static final int JOBS_PER_APPLICATION = 250;

  private RerunCampaign() {}

  /**
   * Takes the number of jobs, and perhaps the first seed. Stock Spark then runs the first tenth of
   * them, and each healthy job that Spark has failed under the plugin.
   */
  public static void main(String[] arguments) {
    int count = Integer.parseInt(arguments[0]);
    int start = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 0;
    List<Integer> failedThoughHealthy = new ArrayList<>();
    for (int first = start; first < start + count; first += JOBS_PER_APPLICATION) {
      try (App app = new App(Saboteur.in(App.withPlugin(App.local())))) {
        LossyJobs jobs = new LossyJobs(app);
        for (int seed = first;
            seed < Math.min(start + count, first + JOBS_PER_APPLICATION);
            seed++) {
          int earlier = jobs.count("healthy, Spark");
          jobs.check(seed);
          if (jobs.count("healthy, Spark") > earlier) {
            failedThoughHealthy.add(seed);
          }
        }
        System.out.println("the plugin, from seed " + first + ": " + jobs);
      }
    }
    try (App stock = new App(Saboteur.in(App.local()))) {
      LossyJobs jobs = new LossyJobs(stock);
      IntStream.range(start, start + count / 10).forEach(jobs::run);
      System.out.println("stock Spark: " + jobs);
      for (int seed : failedThoughHealthy) {
        System.out.println("seed " + seed + " on stock Spark: " + jobs.run(seed));
      }
    }
  }
}
