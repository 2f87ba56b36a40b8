package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.ExecutorDecommissionInfo;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;
import org.junit.jupiter.api.Test;
import scala.Option;
import scala.Tuple2;

/** No false alarm when map outputs move, vanish or are written twice. */
class ChangingClusterIT {
  private static final RddJob JOB = RddJob.COMPRESSED;

  @Test
  void decommissioning() {
    SparkConf conf =
        App.withPlugin(App.cluster(2))
            .set("spark.decommission.enabled", "true")
            .set("spark.storage.decommission.enabled", "true")
            .set("spark.storage.decommission.shuffleBlocks.enabled", "true");
    try (App app = App.start(conf, 2)) {
      Job.Staged staged = JOB.stage(app);
      staged.rows();
      String leaving = executorOfVictim(staged);
      ((CoarseGrainedSchedulerBackend) app.spark.sc().schedulerBackend())
          .decommissionExecutor(
              leaving, new ExecutorDecommissionInfo("test", Option.empty()), true, false);
      Await.until(
          "the output has moved",
          () ->
              Arrays.stream(staged.shuffle.statuses())
                  .allMatch(s -> s != null && !s.location().executorId().equals(leaving)));
      app.tracker().incrementEpoch();
      assertEquals(JOB.expectedRows(), staged.rows());
      Repairs.assertNoAlarm(app);

      // The rebuild has to find the index file in its new home.
      Fault.BLOCK_EMPTIED.apply(staged.shuffle.statuses(), JOB.partitions);
      staged.shuffle.record().invalidateSerializedMapOutputStatusCache();
      app.tracker().incrementEpoch();
      assertEquals(JOB.expectedRows(), staged.rows());
      assertEquals(0, staged.shuffle.rerunMaps());
      assertEquals(1, App.metric("healedByRebuild"));

      // The blocks have kept their trailers on the way.
      FileFault.BIT_IN_DATA.strike(staged.shuffle, Fault.VICTIM, 0, new SplittableRandom(1));
      assertEquals(JOB.expectedRows(), staged.rows());
      BadBlocks.assertOneIncident(app, "map " + Fault.VICTIM, "Cure: rerunning the map");
    }
  }

  @Test
  void speculationAndThenALostExecutor() throws IOException {
    SparkConf conf =
        App.withPlugin(App.cluster(1))
            .set("spark.speculation", "true")
            .set("spark.speculation.quantile", "0.5")
            .set("spark.speculation.efficiency.enabled", "false");
    try (App app = App.start(conf, 1)) {
      Process second = SecondHost.startExecutor(app, 100);
      try {
        app.awaitExecutors(2);
        assertStragglerIsOvertaken(app);

        Job.Staged staged = stageOnBothExecutors(app);
        second.destroyForcibly();
        app.awaitExecutors(1);
        assertEquals(JOB.expectedRows(), staged.rows());
        assertTrue(staged.shuffle.rerunMaps() > 0);
        Repairs.assertNoAlarm(app);
      } finally {
        second.destroyForcibly();
      }
    }
  }

  private static Job.Staged stageOnBothExecutors(App app) {
    while (true) {
      Job.Staged staged = JOB.stage(app);
      if (Arrays.stream(staged.shuffle.statuses()).map(MapStatus::location).distinct().count()
          == 2) {
        return staged;
      }
    }
  }

  /** The first attempt of map 0 never ends, so the job ends only through its speculative copy. */
  private static void assertStragglerIsOvertaken(App app) {
    Gate never = new Gate(1);
    List<Integer> rows = Arrays.asList(0, 1, 2, 3);
    List<Integer> shuffled =
        app.spark
            .parallelize(rows, rows.size())
            .mapToPair(
                row -> {
                  if (row == 0 && TaskContext.get().attemptNumber() == 0) {
                    never.await();
                  }
                  return new Tuple2<>(row, row);
                })
            .partitionBy(new HashPartitioner(rows.size()))
            .values()
            .collect();
    assertEquals(rows, shuffled);
    assertEquals(0, app.failedTasks());
    Repairs.assertNoAlarm(app);
  }

  private static String executorOfVictim(Job.Staged staged) {
    return staged.shuffle.statuses()[Fault.VICTIM].location().executorId();
  }
}
