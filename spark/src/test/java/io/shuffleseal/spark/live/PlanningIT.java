package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.internal.hooks.Watcher;
import io.shuffleseal.spark.internal.status.Internals;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.sql.execution.adaptive.ShufflePartitionsUtil;
import org.junit.jupiter.api.Test;
import scala.Option;
import scala.Tuple2;

/** AQE plans on the driver, from the same statuses that readers use. */
class PlanningIT {
  private volatile Object watcher;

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
  void plansHideNoMapWhileAStatusIsUnreadableOrWithdrawn() {
    try (App app = new App(App.withPlugin(App.local()).set(App.RECOVERY, "retry"))) {
      JavaPairRDD<Integer, Integer> shuffled =
          app.spark
              .parallelizePairs(Arrays.asList(new Tuple2<>(1, 0), new Tuple2<>(1, 1)), 2)
              .partitionBy(new HashPartitioner(2));
      assertEquals(2, shuffled.count());
      ShuffleDependency<?, ?, ?> shuffle = Shuffle.dependencyOf(shuffled);
      MapStatus[] statuses =
          app.tracker().shuffleStatuses().get(shuffle.shuffleId()).get().mapStatuses();

      long mapId = statuses[1].mapId();
      Internals.set(statuses[1], "compressedSizes", new byte[0]);
      assertTrue(splitsOfSkewedPartition(shuffle).isDefined());
      assertTrue(app.tracker().getStatistics(shuffle).bytesByPartitionId()[1] > 0);

      // A reader outside any job withdraws the status, and nothing reruns the map.
      assertThrows(
          FetchFailedException.class,
          () -> app.tracker().getMapSizesByExecutorId(shuffle.shuffleId(), 1));
      assertNull(statuses[1]);
      assertTrue(app.tracker().getStatistics(shuffle).bytesByPartitionId()[1] > 0);
      assertTrue(splitsOfSkewedPartition(shuffle).isDefined());

      // Decommissioning reports that it has moved the withdrawn output.
      app.tracker().updateMapOutput(shuffle.shuffleId(), mapId, statuses[0].location());
      assertNull(statuses[1]);
    }
  }

  /** Defined if both maps have a part of partition 1. */
  private static Option<?> splitsOfSkewedPartition(ShuffleDependency<?, ?, ?> shuffle) {
    return ShufflePartitionsUtil.createSkewPartitionSpecs(shuffle.shuffleId(), 1, 1, 0);
  }

  /** Readers check either way, but AQE gives the emptied partition to none of them. */
  @Test
  void onlyBlockOfAPartitionIsLostWithoutTheDriversCheck() {
    try (App app = new App(App.withPlugin(App.local()).set(App.AUDIT, "off"))) {
      SqlJob job = SqlJob.REBALANCE;
      Place.Damage damage = Fault.BLOCK_EMPTIED;
      assertEquals(job.expectedRows(), Place.DRIVER_OBJECT.stage(app, job, damage).rows());

      Job.Staged unchecked =
          job.stage(
              app,
              shuffle -> {
                damage.apply(shuffle.statuses(), shuffle.partitions);
                skipCheckBeforePlanning(shuffle);
              });
      List<String> allButOne =
          job.expectedRows().stream().filter(row -> !row.equals("150 2")).collect(toList());
      Internals.set(unchecked.shuffle.record(), "watcher", watcher);
      assertEquals(allButOne, unchecked.rows());
    }
  }

  private void skipCheckBeforePlanning(Shuffle shuffle) {
    watcher = Internals.get(shuffle.record(), "watcher");
    Object careless =
        Proxy.newProxyInstance(
            Watcher.class.getClassLoader(),
            new Class<?>[] {Watcher.class},
            (proxy, method, arguments) ->
                method.getName().equals("plan")
                    ? ((Supplier<?>) arguments[0]).get()
                    : method.invoke(watcher, arguments));
    Internals.set(shuffle.record(), "watcher", careless);
  }
}
