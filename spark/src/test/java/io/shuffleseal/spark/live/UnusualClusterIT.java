package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.ShuffleSeal;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import org.apache.spark.ShuffleStatus;
import org.apache.spark.SparkConf;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.scheduler.MergeStatus;
import org.apache.spark.serializer.KryoSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * One cluster with many unusual traits at once: Kryo that demands registration, broadcast statuses,
 * the old fetch protocol, and one executor that falls back to plain Java.
 */
class UnusualClusterIT {
  private static App app;

  @BeforeAll
  static void start() {
    SparkConf conf =
        App.withPlugin(App.cluster(2))
            .set(
                "spark.plugins",
                OtherPlugins.FallbackOnExecutorZero.class.getName() + "," + App.PLUGIN)
            .set("spark.serializer", KryoSerializer.class.getName())
            .set("spark.kryo.registrationRequired", "true")
            .set("spark.kryo.classesToRegister", "[Ljava.lang.Object;,[[B")
            .set("spark.shuffle.mapOutput.minSizeForBroadcast", "1")
            .set("spark.shuffle.useOldFetchProtocol", "true");
    app = App.start(conf, 2);
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @BeforeEach
  void clearLog() {
    app.log.clear();
  }

  @Test
  void nativeAndFallbackExecutorsAcceptEachOthersStamps() {
    List<String> backends = app.onEachExecutor(ShuffleSeal::backend);
    assertEquals(
        new HashSet<>(Arrays.asList("java", ShuffleSeal.backend())), new HashSet<>(backends));
    Repairs.assertHealthy(app, RddJob.COMPRESSED);
    Repairs.assertHealthy(app, RddJob.HIGHLY_COMPRESSED);
    assertTrue(
        app.onEachExecutor(() -> App.metric("stamped") > 0 && App.metric("verified") > 0).stream()
            .allMatch(both -> both));
  }

  @Test
  void damagedBroadcastsAreDestroyedAndOnlyTheLatestIsHeld() {
    Job.Staged staged = RddJob.COMPRESSED.stage(app);
    int failedTasks = app.failedTasksOnceIdle();
    for (int incident = 1; incident <= 3; incident++) {
      Place.damageSerializedCache(staged.shuffle, Fault.BLOCK_EMPTIED);
      Broadcast<?> damaged = staged.shuffle.record().cachedSerializedBroadcast();
      app.tracker().incrementEpoch();
      assertEquals(RddJob.COMPRESSED.expectedRows(), staged.rows());
      assertEquals(incident, app.log.incidents().size());
      assertFalse(damaged.isValid());
    }
    assertEquals(failedTasks, app.failedTasks());
    assertTrue(staged.shuffle.record().cachedSerializedBroadcast().isValid());
  }

  @Test
  void broadcastOfTheWrongClassIsMadeAgain() {
    Job.Staged staged = RddJob.COMPRESSED.stage(app);
    staged.shuffle.serveInstead(new MergeStatus[RddJob.COMPRESSED.maps]);
    assertEquals(RddJob.COMPRESSED.expectedRows(), staged.rows());
    assertEquals(1, app.log.incidents().size());
  }

  @Test
  void statusThatMakesTheBroadcastUnreadableIsRebuilt() {
    Repairs.assertUndecodableIsRebuilt(app);
  }

  /** Spark destroys broadcasts in the normal course of things. */
  @Test
  void vanishedBroadcastIsNoIncidentAndFailsNoTask() {
    Job.Staged staged = RddJob.COMPRESSED.stage(app);
    ShuffleStatus record = staged.shuffle.record();
    staged.shuffle.serialized();
    app.tracker()
        .broadcastManager()
        .unbroadcast(record.cachedSerializedBroadcast().id(), true, true);
    int failedTasks = app.failedTasksOnceIdle();
    assertEquals(RddJob.COMPRESSED.expectedRows(), staged.rows());
    assertEquals(failedTasks, app.failedTasks());
    Repairs.assertNoAlarm(app);
  }

  @Test
  void driversStatusIsRebuilt() {
    Repairs.assertRepaired(
        app, RddJob.HIGHLY_COMPRESSED, Fault.STATUS_EMPTIED, Place.DRIVER_OBJECT);
  }
}
