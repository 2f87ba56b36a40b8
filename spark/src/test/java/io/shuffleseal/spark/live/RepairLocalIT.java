package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.internal.status.Internals;
import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import scala.Option;

/** The recovery ladder in local mode, which is quick enough for every job and fault. */
class RepairLocalIT {
  private static App app;

  @BeforeAll
  static void start() {
    app = new App(App.withPlugin(App.local()));
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @BeforeEach
  void clearLog() {
    app.log.clear();
  }

  static List<Arguments> cases() {
    List<Arguments> cases = new ArrayList<>();
    for (Job job : Arrays.asList(RddJob.COMPRESSED, RddJob.HIGHLY_COMPRESSED)) {
      cases.addAll(Repairs.everyFault(job, Place.DRIVER_OBJECT));
      for (Fault fault : Arrays.asList(Fault.BLOCK_EMPTIED, Fault.WRONG_MAP_ID)) {
        cases.add(Arguments.of(job, fault, Place.DRIVER_OBJECT_AFTER_READS));
      }
    }
    cases.add(Arguments.of(RddJob.INDETERMINATE, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT));
    for (SqlJob job : SqlJob.values()) {
      cases.add(Arguments.of(job, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT));
      cases.add(Arguments.of(job, Fault.FIVE_STAMPS, Place.DRIVER_OBJECT));
      cases.add(Arguments.of(job, Fault.STATUS_EMPTIED, Place.DRIVER_OBJECT_AFTER_READS));
    }
    return cases;
  }

  @ParameterizedTest
  @MethodSource("cases")
  void returnsTheRightRowsByTheCheapestCure(Job job, Fault fault, Place place) {
    Repairs.assertRepaired(app, job, fault, place);
  }

  @Test
  void incidentNamesShuffleMapHostPlacePartitionsAndCure() {
    Job.Staged staged =
        Place.DRIVER_OBJECT.stage(
            app,
            RddJob.COMPRESSED,
            (statuses, partitions) -> {
              Internals.flip(statuses[3], 40);
              Internals.flip(statuses[3], 41);
            });
    staged.rows();
    String expected =
        String.format(
            "WARN Damaged map status: shuffle %s, map 3 (map id %s, output on host 127.0.0.1,"
                + " executor driver). Where: in the driver's memory. Symptom: the set of non-empty"
                + " blocks has changed. Partitions affected: 40, 41. Cure: rebuilt the status from"
                + " the map's output; no map was rerun.",
            staged.shuffle.id, staged.shuffle.statuses()[3].mapId());
    Await.until("the incident is logged", () -> !app.log.incidents().isEmpty());
    assertEquals(Arrays.asList(expected), app.log.startingWith("WARN"));
  }

  @Test
  void floodOfDamageIsAllRebuiltButLoggedInBrief() {
    RddJob job = new RddJob(30, 10, 600);
    Job.Staged staged =
        Place.DRIVER_OBJECT.stage(
            app, job, (all, partitions) -> Arrays.stream(all).forEach(s -> Internals.flip(s, 5)));
    assertEquals(job.expectedRows(), staged.rows());
    assertEquals(0, staged.shuffle.rerunMaps());
    Await.until("the log is closed", () -> !app.log.startingWith("WARN Another 10 map").isEmpty());
    assertEquals(20, app.log.incidents().size());
  }

  @Test
  void statusThatSparkCannotEvenReadIsHealed() {
    Job.Staged staged =
        Place.DRIVER_OBJECT_AFTER_READS.stage(
            app,
            new RddJob(6, 1200, 600), // Too many partitions for Spark to look up their locality.
            (statuses, partitions) -> Internals.set(statuses[1], "compressedSizes", new byte[3]));
    assertEquals(RddJob.COMPRESSED.expectedRows(), staged.rows());
    assertEquals(1, staged.shuffle.rerunMaps());
  }

  @Test
  void mapWhoseFilesAreGoneIsRerun() {
    Job.Staged staged = Place.DRIVER_OBJECT.stage(app, RddJob.COMPRESSED, Fault.BLOCK_EMPTIED);
    MapStatus victim = staged.shuffle.statuses()[Fault.VICTIM];
    File index =
        ((SortShuffleManager) app.spark.env().shuffleManager())
            .shuffleBlockResolver()
            .getIndexFile(staged.shuffle.id, victim.mapId(), Option.empty());
    assertTrue(index.delete());
    assertEquals(RddJob.COMPRESSED.expectedRows(), staged.rows());
    assertEquals(1, staged.shuffle.rerunMaps());
    assertTrue(app.log.incidents().get(0).contains("no whole index file"));
  }

  @Test
  void indeterminateStageIsRerunWholeForADamagedStamp() {
    Job.Staged staged = Place.DRIVER_OBJECT.stage(app, RddJob.INDETERMINATE, Fault.STAMP);
    assertEquals(RddJob.INDETERMINATE.expectedRows(), staged.rows());
    assertEquals(RddJob.INDETERMINATE.maps, staged.shuffle.rerunMaps());
  }

  @Test
  void rebuildSavesAnIndeterminateStageWithFinishedResults() {
    assertEquals(RddJob.INDETERMINATE.expectedRows(), damageAfterFirstResult(Fault.STATUS_EMPTIED));
  }

  @Test
  void rerunOfAnIndeterminateStageWithFinishedResultsFailsLoudly() {
    SparkException refusal =
        assertThrows(SparkException.class, () -> damageAfterFirstResult(Fault.WRONG_MAP_ID));
    assertTrue(refusal.getMessage().contains("indeterminate"), refusal::getMessage);
    assertFalse(app.log.incidents().isEmpty());
  }

  /** The damage strikes after the first result task has finished, and before the others read. */
  private static List<String> damageAfterFirstResult(Fault fault) {
    Job.Staged staged = RddJob.INDETERMINATE.stage(app);
    Gate damaged = new Gate(1);
    SparkListener striker =
        new SparkListener() {
          private boolean struck;

          @Override
          public void onTaskEnd(SparkListenerTaskEnd event) {
            if (!struck && event.taskInfo().index() == 0) {
              struck = true;
              fault.apply(staged.shuffle.statuses(), staged.shuffle.partitions);
              damaged.countDown();
            }
          }
        };
    app.drainEvents();
    app.spark.sc().addSparkListener(striker);
    JavaRDD<String> held =
        staged.lastStage.mapPartitionsWithIndex(
            (index, rows) -> {
              if (index > 0) {
                damaged.await();
              }
              return rows;
            },
            true);
    return new Job.Staged(staged.shuffle, held, "").rows();
  }
}
