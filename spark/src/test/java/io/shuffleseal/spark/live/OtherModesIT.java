package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The modes retry, fail and warn, in local mode and with an executor JVM. */
class OtherModesIT {
  private static final RddJob JOB = RddJob.COMPRESSED;

  @ParameterizedTest(name = "{0} executor JVMs")
  @ValueSource(ints = {0, 1})
  void retryReportsAFetchFailureAndEndsWithTheRightRows(int executors) {
    try (App app = start("retry", executors)) {
      for (Place place : places(executors)) {
        assertRetried(app, JOB, place, Fault.BLOCK_EMPTIED);
      }
      assertRetried(app, JOB, Place.DRIVER_OBJECT, Fault.FIVE_STAMPS);
      assertRetried(app, RddJob.INDETERMINATE, Place.DRIVER_OBJECT, Fault.BLOCK_EMPTIED);
      int blamed = app.removedBlockManagers();
      Job.Staged misplaced = Place.DRIVER_OBJECT.stage(app, JOB, Fault.LOCATION_CHANGED);
      assertEquals(JOB.expectedRows(), misplaced.rows());
      assertEquals(1, misplaced.shuffle.rerunMaps());
      assertEquals(blamed, app.removedBlockManagers());
      if (executors == 0) {
        assertRetried(app, SqlJob.REBALANCE, Place.DRIVER_OBJECT, Fault.BLOCK_EMPTIED);
      }
    }
  }

  private static void assertRetried(App app, Job job, Place place, Fault fault) {
    app.log.clear();
    int failedTasks = app.failedTasks();
    Job.Staged staged = place.stage(app, job, fault);
    assertEquals(job.expectedRows(), staged.rows());
    assertTrue(staged.shuffle.rerunMaps() >= fault.victims);
    assertTrue(app.failedTasks() > failedTasks);
    assertIncidents(app, fault.victims, place, "Cure: reporting a fetch failure");
  }

  @ParameterizedTest(name = "{0} executor JVMs")
  @ValueSource(ints = {0, 1})
  void failStopsTheJobWithTheEvidence(int executors) {
    try (App app = start(" FAIL ", executors)) {
      for (Place place : places(executors)) {
        assertStopped(app, JOB, place);
      }
      if (executors == 0) {
        assertStopped(app, SqlJob.REBALANCE, Place.DRIVER_OBJECT);
      }
      app.log.clear();
      Repairs.assertHealthy(app, JOB);
    }
  }

  private static void assertStopped(App app, Job job, Place place) {
    app.log.clear();
    Job.Staged staged = place.stage(app, job, Fault.BLOCK_EMPTIED);
    String message = assertThrows(SparkException.class, staged::rows).getMessage();
    assertIncidents(app, 1, place, "Affected: partition 0. Cure: none");
    assertTrue(message.contains(app.log.incidents().get(0).replace("WARN ", "")), message);
    assertThrows(SparkException.class, staged::rows);
  }

  /** Also shows that damage to each of the copies loses rows. */
  @ParameterizedTest(name = "{0} executor JVMs")
  @ValueSource(ints = {0, 1})
  void warnOnlyReports(int executors) {
    try (App app = start("warn", executors)) {
      for (Place place : places(executors)) {
        assertOnlyReported(app, JOB, place);
      }
      if (executors == 0) {
        assertOnlyReported(app, SqlJob.REBALANCE, Place.DRIVER_OBJECT);
      }
      assertEquals(0, app.failedTasks());
      assertEquals(0, App.metric("healedByRebuild") + App.metric("healedByRefetch"));
      if (executors > 0) {
        app.log.clear();
        assertThrows(SparkException.class, Repairs.stageUndecodable(app)::rows);
        assertIncidents(app, 1, Place.DRIVER_OBJECT, "Cure: none");
      }
    }
  }

  /** Where stock Spark fails or loses rows, so does {@code warn}, and where it does not, not. */
  @Test
  void warnChangesNoOutcome() {
    SparkConf warn = App.withPlugin(App.local()).set(App.RECOVERY, "warn");
    assertEquals(outcomes(App.local()), outcomes(warn));
  }

  private static Map<Fault, String> outcomes(SparkConf conf) {
    Map<Fault, String> outcomes = new EnumMap<>(Fault.class);
    try (App app = new App(conf)) {
      for (Fault fault : Fault.values()) {
        // A null slot stops the application, and a map id's effect depends on the tasks' order.
        if (fault != Fault.SLOT_NULL && fault != Fault.WRONG_MAP_ID && fault.suits(false)) {
          Job.Staged staged = Place.DRIVER_OBJECT.stage(app, JOB, fault);
          try {
            outcomes.put(fault, staged.rows() + ", maps rerun: " + staged.shuffle.rerunMaps());
          } catch (Exception e) {
            outcomes.put(fault, e.getClass().getName());
          }
          // Or a null location would stop the application at the next fetch failure.
          app.tracker().unregisterShuffle(staged.shuffle.id);
        }
      }
    }
    return outcomes;
  }

  private static void assertOnlyReported(App app, Job job, Place place) {
    app.log.clear();
    Job.Staged staged = place.stage(app, job, Fault.BLOCK_EMPTIED);
    List<String> rows = staged.rows();
    assertNotEquals(job.expectedRows(), rows);
    assertEquals(rows, staged.rows());
    assertIncidents(app, 1, place, "Affected: partition 0. Cure: none");
  }

  private static void assertIncidents(App app, int count, Place place, String cure) {
    Await.until("the incidents are logged", () -> app.log.incidents().size() >= count);
    List<String> incidents = app.log.incidents();
    assertEquals(count, incidents.size(), incidents::toString);
    for (String line : incidents) {
      assertTrue(line.contains(place.wording) && line.contains(cure), line);
    }
  }

  private static App start(String recovery, int executors) {
    SparkConf stock = executors == 0 ? App.local() : App.cluster(executors);
    return App.start(App.withPlugin(stock).set(App.RECOVERY, recovery), executors);
  }

  private static List<Place> places(int executors) {
    return executors == 0
        ? Arrays.asList(Place.DRIVER_OBJECT, Place.DRIVER_OBJECT_AFTER_READS)
        : Arrays.asList(
            Place.DRIVER_OBJECT,
            Place.SERIALIZED_CACHE,
            Place.EXECUTOR_CACHE,
            Place.EXECUTOR_CACHE_AFTER_READS);
  }
}
