package io.shuffleseal.spark.campaign;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.Queries;
import io.shuffleseal.spark.live.SecondHost;
import java.io.IOException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkConf;

/** Looks for false alarms of the row ledger, and fails at the first. */
public final class QueryCampaign {
  /** So that the files of earlier queries do not pile up. */
  private static final int QUERIES_PER_APPLICATION = 250;

  private static final int QUERIES_PER_EXECUTOR = 20;

  private QueryCampaign() {}

  /**
   * Takes the number of queries, and a folder for their event logs. One in twenty-five more runs on
   * a cluster.
   */
  public static void main(String[] arguments) throws IOException {
    int count = Integer.parseInt(arguments[0]);
    String logs = arguments[1];
    for (int first = 0; first < count; first += QUERIES_PER_APPLICATION) {
      try (App app = new App(audited(App.local(), logs).setMaster("local[2,4]"))) {
        Queries queries = new Queries(app);
        for (int seed = first; seed < Math.min(count, first + QUERIES_PER_APPLICATION); seed++) {
          queries.run(seed);
        }
        System.out.println("local, from seed " + first + ": " + queries);
      }
    }
    onCluster(count, count + count / 25, logs);
  }

  private static SparkConf audited(SparkConf stock, String logs) {
    return App.withPlugin(stock)
        .set("spark.eventLog.enabled", "true")
        .set("spark.eventLog.rolling.enabled", "false")
        .set("spark.eventLog.dir", logs);
  }

  /** With speculation, and with an executor that is killed in the middle of some query. */
  @SuppressWarnings("FutureReturnValueIgnored") // The executor is killed again in any case.
  private static void onCluster(int firstSeed, int endSeed, String logs) throws IOException {
    SparkConf conf =
        audited(App.cluster(1), logs)
            .set("spark.speculation", "true")
            .set("spark.speculation.quantile", "0.5")
            .set("spark.speculation.efficiency.enabled", "false");
    ScheduledExecutorService killer = Executors.newSingleThreadScheduledExecutor();
    try (App app = App.start(conf, 1)) {
      Queries queries = new Queries(app);
      for (int first = firstSeed; first < endSeed; first += QUERIES_PER_EXECUTOR) {
        Process second = SecondHost.startExecutor(app, first);
        try {
          app.awaitExecutors(2);
          for (int seed = first; seed < Math.min(endSeed, first + QUERIES_PER_EXECUTOR); seed++) {
            if (seed == first + QUERIES_PER_EXECUTOR - 4) {
              killer.schedule(second::destroyForcibly, 600, TimeUnit.MILLISECONDS);
            }
            queries.run(seed);
          }
        } finally {
          second.destroyForcibly();
        }
        app.awaitExecutors(1);
      }
      System.out.println("cluster: " + queries);
    } finally {
      killer.shutdownNow();
    }
  }
}
