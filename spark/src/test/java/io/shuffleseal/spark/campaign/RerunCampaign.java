package io.shuffleseal.spark.campaign;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.LossyJobs;
import io.shuffleseal.spark.live.Saboteur;
import java.util.stream.IntStream;

/** Runs {@link LossyJobs}, and fails at the first wrong result or healthy job that is stopped. */
public final class RerunCampaign {
  /** So that the files of earlier jobs do not pile up. */
  private static final int JOBS_PER_APPLICATION = 250;

  private RerunCampaign() {}

  /** Takes the number of jobs. The first tenth of them also run on stock Spark. */
  public static void main(String[] arguments) {
    int count = Integer.parseInt(arguments[0]);
    try (App stock = new App(Saboteur.in(App.local()))) {
      LossyJobs jobs = new LossyJobs(stock);
      IntStream.range(0, count / 10).forEach(jobs::run);
      System.out.println("stock Spark: " + jobs);
    }
    for (int first = 0; first < count; first += JOBS_PER_APPLICATION) {
      try (App app = new App(Saboteur.in(App.withPlugin(App.local())))) {
        LossyJobs jobs = new LossyJobs(app);
        IntStream.range(first, Math.min(count, first + JOBS_PER_APPLICATION)).forEach(jobs::check);
        System.out.println("the plugin, from seed " + first + ": " + jobs);
      }
    }
  }
}
