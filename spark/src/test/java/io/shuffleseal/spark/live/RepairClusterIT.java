package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.internal.status.Internals;
import java.io.UncheckedIOException;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.MapOutputTrackerWorker;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.scheduler.MergeStatus;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The recovery ladder across two executor JVMs, where the statuses have copies and readers race.
 */
class RepairClusterIT {
  private static App app;

  @BeforeAll
  static void start() {
    app = App.start(App.withPlugin(App.cluster(2, 2)), 2);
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
    cases.addAll(Repairs.everyFault(RddJob.COMPRESSED, Place.DRIVER_OBJECT));
    for (Place place :
        Arrays.asList(
            Place.SERIALIZED_CACHE, Place.EXECUTOR_CACHE, Place.EXECUTOR_CACHE_AFTER_READS)) {
      cases.add(Arguments.of(RddJob.COMPRESSED, Fault.SEVERAL_STATUSES, place));
      cases.add(Arguments.of(RddJob.COMPRESSED, Fault.WRONG_MAP_ID, place));
      cases.add(Arguments.of(RddJob.HIGHLY_COMPRESSED, Fault.AVERAGE_ZEROED, place));
      cases.add(Arguments.of(RddJob.COMPRESSED, Fault.SLOT_NULL, place));
      cases.add(Arguments.of(RddJob.COMPRESSED, Fault.LOCATION_CHANGED, place));
    }
    cases.add(Arguments.of(RddJob.HIGHLY_COMPRESSED, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT));
    for (Fault fault : Arrays.asList(Fault.SIZES_NULL, Fault.LOCATION_NULL)) {
      cases.add(Arguments.of(RddJob.COMPRESSED, fault, Place.EXECUTOR_CACHE_AFTER_READS));
    }
    cases.add(Arguments.of(RddJob.INDETERMINATE, Fault.STAMP, Place.SERIALIZED_CACHE));
    cases.add(Arguments.of(SqlJob.COALESCED, Fault.BLOCK_EMPTIED, Place.EXECUTOR_CACHE));
    cases.add(Arguments.of(SqlJob.LOCAL_READER, Fault.BLOCK_EMPTIED, Place.SERIALIZED_CACHE));
    cases.add(Arguments.of(SqlJob.SKEW_JOIN, Fault.STAMP, Place.DRIVER_OBJECT));
    cases.add(Arguments.of(SqlJob.REBALANCE, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT));
    return cases;
  }

  @ParameterizedTest
  @MethodSource("cases")
  void returnsTheRightRowsByTheCheapestCure(Job job, Fault fault, Place place) {
    Repairs.assertRepaired(app, job, fault, place);
  }

  @ParameterizedTest
  @EnumSource(names = {"FIVE_STAMPS", "SLOT_NULL"})
  void rerunsTheMapsThatCannotBeRebuilt(Fault fault) {
    Repairs.assertRerun(app, RddJob.COMPRESSED, fault);
  }

  @Test
  void readersThatStartTogetherShareOneIncidentOnEachExecutor() {
    Job.Staged staged = Place.EXECUTOR_CACHE.stage(app, RddJob.COMPRESSED, Fault.STATUS_EMPTIED);
    int failedTasks = app.failedTasksOnceIdle();
    assertEquals(RddJob.COMPRESSED.expectedRows(), onAllCoresAtOnce(staged).rows());
    assertEquals(failedTasks, app.failedTasks());
    assertEquals(2, app.log.incidents().size(), app.log.incidents()::toString);
  }

  private static Job.Staged onAllCoresAtOnce(Job.Staged staged) {
    Gate allCores = new Gate(RddJob.TASKS);
    JavaRDD<String> together =
        staged.lastStage.mapPartitions(
            rows -> {
              allCores.countDown();
              allCores.await();
              return rows;
            });
    return new Job.Staged(staged.shuffle, together, "");
  }

  @Test
  void statusThatCannotBeSerializedIsRebuilt() {
    Job.Staged staged =
        Place.DRIVER_OBJECT.stage(
            app,
            RddJob.HIGHLY_COMPRESSED,
            (statuses, partitions) -> Internals.set(statuses[1], "hugeBlockSizes", null));
    assertThrows(UncheckedIOException.class, () -> Internals.copy(staged.shuffle.statuses()[1]));
    assertEquals(RddJob.HIGHLY_COMPRESSED.expectedRows(), staged.rows());
    assertEquals(0, staged.shuffle.rerunMaps());
    assertEquals(1, app.log.incidents().size());
  }

  @Test
  void statusThatCannotBeDecodedIsRebuilt() {
    int failedTasks = app.failedTasksOnceIdle();
    Repairs.assertUndecodableIsRebuilt(app);
    assertEquals(failedTasks, app.failedTasks());
  }

  /** The first byte says whether the statuses are broadcast. */
  @ParameterizedTest(name = "{0} to {1} percent")
  @CsvSource({"0, 0", "50, 100"})
  void cachedBytesThatHaveChangedAreMadeAgain(int from, int to) {
    int failedTasks = app.failedTasksOnceIdle();
    Job.Staged staged = RddJob.COMPRESSED.stage(app);
    byte[] cached = staged.shuffle.serialized();
    Arrays.fill(
        cached, cached.length * from / 100, Math.max(1, cached.length * to / 100), (byte) 7);
    assertEquals(RddJob.COMPRESSED.expectedRows(), staged.rows());
    assertEquals(failedTasks, app.failedTasks());
    List<String> incidents = app.log.incidents();
    assertEquals(1, incidents.size(), incidents::toString);
    assertTrue(incidents.get(0).contains("all maps. " + Place.SERIALIZED_CACHE.wording));
  }

  /** The class is wrong by the time that the driver takes the bytes' checksum. */
  @Test
  void statusesOfTheWrongClassAreSerializedAgain() {
    int failedTasks = app.failedTasksOnceIdle();
    Job.Staged staged = RddJob.COMPRESSED.stage(app);
    staged.shuffle.serveInstead(new MergeStatus[RddJob.COMPRESSED.maps]);
    assertEquals(RddJob.COMPRESSED.expectedRows(), staged.rows());
    assertEquals(failedTasks, app.failedTasks());
    List<String> incidents = app.log.incidents();
    assertEquals(1, incidents.size(), incidents::toString);
    assertTrue(incidents.get(0).contains("ClassCastException"), incidents::toString);
  }

  @Test
  void listThatLostItsLastStatusesIsFetchedAgain() {
    Job.Staged staged = RddJob.COMPRESSED.stage(app);
    int id = staged.shuffle.id;
    app.onEachExecutor(
        () -> {
          MapOutputTrackerWorker tracker =
              (MapOutputTrackerWorker) SparkEnv.get().mapOutputTracker();
          tracker.mapStatuses().update(id, Arrays.copyOf(Place.cachedOnThisExecutor(id), 4));
          return true;
        });
    assertEquals(RddJob.COMPRESSED.expectedRows(), staged.rows());
    assertTrue(app.log.incidents().get(0).contains("4 statuses instead of 6"));
  }

  @Test
  void eachExecutorVerifiesEachStatusOncePerEpoch() {
    RddJob job = RddJob.COMPRESSED;
    long stamped = app.executorMetric("stamped");
    long verified = app.executorMetric("verified");
    Job.Staged staged = job.stage(app);
    assertEquals(stamped + job.maps, app.executorMetric("stamped"));

    for (int epochs = 1; epochs <= 2; epochs++) {
      assertEquals(job.expectedRows(), onAllCoresAtOnce(staged).rows());
      assertEquals(verified + epochs * 2L * job.maps, app.executorMetric("verified"));
      app.tracker().incrementEpoch();
    }
    assertTrue(app.executorMetric("readersChecked") >= 2L * job.partitions);
    assertTrue(app.executorMetric("stampNanos") > 0 && app.executorMetric("verifyNanos") > 0);
    Repairs.assertNoAlarm(app);
  }

  /** Readers keep losing the array that they are checking, as when executors come and go. */
  @Test
  void stormOfEpochsRaisesNoAlarm() {
    Job.Staged staged = RddJob.HIGHLY_COMPRESSED.stage(app);
    JavaRDD<String> inStorm =
        staged.lastStage.mapPartitions(
            rows -> {
              MapOutputTrackerWorker tracker =
                  (MapOutputTrackerWorker) SparkEnv.get().mapOutputTracker();
              Thread storm =
                  new Thread(
                      () -> {
                        for (int change = 0; change < 100; change++) {
                          tracker.mapStatuses().clear();
                          LockSupport.parkNanos(1_000_000);
                        }
                      });
              storm.start();
              List<String> all = new ArrayList<>();
              rows.forEachRemaining(all::add);
              storm.join();
              return all.iterator();
            });
    assertEquals(
        RddJob.HIGHLY_COMPRESSED.expectedRows(),
        new Job.Staged(staged.shuffle, inStorm, "").rows());
    Repairs.assertNoAlarm(app);
  }

  @Test
  void stateGoesWithTheShuffle() {
    Job.Staged staged = RddJob.COMPRESSED.stage(app);
    staged.rows();
    assertTrue(app.executorMetric("shufflesHeld") > 0);
    WeakReference<Object> driversState =
        new WeakReference<>(Internals.get(staged.shuffle.record(), "watcher"));

    for (int earlier = 0; earlier <= staged.shuffle.id + 1; earlier++) {
      app.spark.sc().cleaner().get().doCleanupShuffle(earlier, true);
    }
    Await.until("executors hold no shuffle", () -> app.executorMetric("shufflesHeld") == 0);
    Await.until(
        "the driver's state is collected",
        () -> {
          System.gc();
          return driversState.get() == null;
        });
  }

  @Test
  void shuffleThatIsRunAgainAfterItsCleanUpIsStillRepaired() {
    Job.Staged staged = RddJob.COMPRESSED.stage(app);
    app.spark.sc().cleaner().get().doCleanupShuffle(staged.shuffle.id, true);
    staged.lastStage.foreachPartition(unread -> {});
    Fault.BLOCK_EMPTIED.apply(staged.shuffle.statuses(), staged.shuffle.partitions);
    assertEquals(RddJob.COMPRESSED.expectedRows(), staged.rows());
    assertTrue(app.log.incidents().get(0).contains("Cure: rebuilt"));
  }
}
