package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.internal.status.Internals;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext$;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.FetchFailedException;
import org.junit.jupiter.api.Test;
import scala.Tuple2;

/** AQE plans on the driver, from the same statuses that readers use. */
class PlanningIT {
  @Test
  void plansAndSizesAreThoseOfStockSpark() {
    List<String> stock = plans(App.local());
    assertEquals(stock, plans(App.withPlugin(App.local())));
    for (SqlJob job : SqlJob.values()) {
      String plan = stock.get(job.ordinal());
      assertTrue(plan.contains(job.planFeature) && plan.contains("sizes ["), plan);
    }
  }

  private static List<String> plans(SparkConf conf) {
    try (App app = new App(conf)) {
      List<String> plans =
          Arrays.stream(SqlJob.values())
              .map(
                  job -> {
                    Job.Staged staged = job.stage(app);
                    assertEquals(job.expectedRows(), staged.rows());
                    return staged.plan;
                  })
              .collect(toList());
      assertEquals(Arrays.asList(), app.log.startingWith("WARN"));
      return plans;
    }
  }

  @Test
  void statisticsHideNoPartitionWhileAStatusIsUnreadableOrWithdrawn() {
    try (App app = new App(App.withPlugin(App.local()).set(App.RECOVERY, "retry"))) {
      JavaPairRDD<Integer, Integer> shuffled =
          app.spark
              .parallelizePairs(Arrays.asList(new Tuple2<>(0, 0), new Tuple2<>(1, 1)), 2)
              .partitionBy(new HashPartitioner(2));
      assertEquals(2, shuffled.count());
      ShuffleDependency<?, ?, ?> shuffle = Shuffle.dependencyOf(shuffled);
      MapStatus[] statuses =
          app.tracker().shuffleStatuses().get(shuffle.shuffleId()).get().mapStatuses();

      Internals.set(statuses[1], "compressedSizes", new byte[0]);
      assertTrue(app.tracker().getStatistics(shuffle).bytesByPartitionId()[1] > 0);

      // A reader outside any job withdraws the status, and nothing reruns the map.
      assertThrows(
          FetchFailedException.class,
          () ->
              app.spark
                  .env()
                  .shuffleManager()
                  .getReader(shuffle.shuffleHandle(), 0, 2, TaskContext$.MODULE$.empty(), null));
      assertNull(statuses[1]);
      assertTrue(app.tracker().getStatistics(shuffle).bytesByPartitionId()[1] > 0);
    }
  }

  /** Readers check either way, but AQE gives the emptied partition to none of them. */
  @Test
  void onlyBlockOfAPartitionIsLostWithoutTheDriversCheck() {
    try (App app = new App(App.withPlugin(App.local()))) {
      SqlJob job = SqlJob.REBALANCE;
      Place.Damage damage = Fault.BLOCK_EMPTIED;
      assertEquals(job.expectedRows(), Place.DRIVER_OBJECT.stage(app, job, damage).rows());

      Object[] check = new Object[1];
      Job.Staged unchecked =
          job.stage(
              app,
              shuffle -> {
                damage.apply(shuffle.statuses(), shuffle.partitions);
                check[0] = Internals.get(shuffle.record(), "hook");
                Internals.set(shuffle.record(), "hook", UnaryOperator.identity());
              });
      Internals.set(unchecked.shuffle.record(), "hook", check[0]);
      List<String> allButOne =
          job.expectedRows().stream().filter(row -> !row.equals("150 2")).collect(toList());
      assertEquals(allButOne, unchecked.rows());
    }
  }
}
