package io.shuffleseal.rig;

import static io.shuffleseal.rig.Cues.Point.MAP_END;
import static io.shuffleseal.rig.Cues.Point.MID_MAP;
import static io.shuffleseal.rig.Cues.Point.MID_REDUCE;
import static io.shuffleseal.rig.Cues.Point.REDUCE_START;
import static io.shuffleseal.rig.Safeguard.FENCE;
import static io.shuffleseal.rig.Safeguard.FILTER;
import static io.shuffleseal.rig.Safeguard.SEAL;
import static io.shuffleseal.rig.Script.ANY;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertIterableEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.retry.Assignment;
import io.shuffleseal.retry.Strategy;
import java.io.IOException;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.MapStatus;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Faults on real Spark. Each is placed by a {@link Script}, so no test depends on timing. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class StageRetryIT {
  private static final List<Integer> ALL_MAPS = List.of(0, 1, 2, 3, 4, 5);

  // The result codes of shuffle_seal.h, as the server words them.
  private static final String STALE_EPOCH = "code 35";
  private static final String FUTURE_EPOCH = "code 36";
  private static final String RESTARTED = "code 37";

  /** With what a writer and a reader then see. */
  enum Fault {
    KILL("Connection refused", "Connection refused"),
    RESTART(FUTURE_EPOCH, RESTARTED),
    HANG("Read timed out", "Read timed out");

    final String onWrite;
    final String onFetch;

    Fault(String onWrite, String onFetch) {
      this.onWrite = onWrite;
      this.onFetch = onFetch;
    }
  }

  private static JavaSparkContext spark;
  private Job job;

  @BeforeAll
  static void startSpark() {
    spark = new JavaSparkContext(new SparkConf());
  }

  @AfterAll
  static void stopSpark() {
    spark.close();
  }

  @AfterEach
  void stopServers() throws IOException {
    job.close();
  }

  @Test
  void withoutAFaultNothingIsRetried() throws Exception {
    job = new Job(spark);

    assertRightRows(job.run(), 0);
    assertEquals(Rows.MAPS + Rows.PARTITIONS, job.history.tasks().size());
  }

  @ParameterizedTest
  @EnumSource
  void aServerFailsDuringTheWrite(Fault fault) throws Exception {
    job = new Job(spark);
    strikeDuringTheWrite(fault);

    assertRightRows(job.run(), 1);
    assertVictimFailed("WRITE", fault.onWrite);
    assertEquals(ALL_MAPS, job.history.mapsOf(1));
  }

  @ParameterizedTest
  @EnumSource
  void aServerFailsDuringTheFetch(Fault fault) throws Exception {
    job = new Job(spark);
    Script.Action strike = prepare(fault);
    // Of the victim's two reducers, one is between blocks, and the other is about to begin.
    Signal held = new Signal();
    Signal struck = new Signal();
    job.script.at(
        REDUCE_START,
        5,
        0,
        () -> {
          held.give();
          struck.await();
        });
    job.script.at(
        MID_REDUCE,
        2,
        0,
        () -> {
          job.history.awaitReducer(0);
          held.await();
          strike.run();
          struck.give();
        });

    assertRightRows(job.run(), 1);
    assertVictimFailed("FETCH", fault.onFetch);
    assertEquals(ALL_MAPS, job.history.mapsOf(1));
  }

  @ParameterizedTest
  @EnumSource
  void withoutStageRetryAFailedServerFailsTheJob(Fault fault) throws Exception {
    job = new Job(spark);
    job.settings.onWriteFailure(Strategy.OFF);
    strikeDuringTheWrite(fault);

    String message = assertThrows(SparkException.class, job::run).getMessage();
    assertTrue(message.contains(fault.onWrite), message);
  }

  @Test
  void manyMapsThatFailTogetherCauseOneRetry() throws Exception {
    job = new Job(spark);
    job.script.at(MID_MAP, ANY, 0, job.victim()::kill);

    assertRightRows(job.run(), 1);
    assertVictimFailed("WRITE", Fault.KILL.onWrite);
  }

  @Test
  void theFenceRefusesAStraggler() throws Exception {
    job = new Job(spark);
    keepWritingAfterThePurge();

    assertRightRows(job.run(), 1);
    assertTrue(job.history.awaitMap(0, 0).failure().contains(STALE_EPOCH));
    assertFalse(stragglerLeftBlocks());
  }

  @Test
  void theFilterDropsAStragglersBlocksThatPassTheFence() throws Exception {
    job = new Job(spark, FENCE);
    keepWritingAfterThePurge();

    assertRightRows(job.run(), 1);
    assertTrue(stragglerLeftBlocks());
  }

  @Test
  void withoutFenceAndFilterAStragglerDoublesRows() throws Exception {
    job = new Job(spark, FENCE, FILTER);
    keepWritingAfterThePurge();

    List<String> doubled = Rows.expected(0, Rows.SECOND_HALF);
    assertIterableEquals(
        Stream.concat(Rows.expected().stream(), doubled.stream()).sorted().toList(), job.run());
  }

  @Test
  void anExpiredLeadersPurgeDoesNothing() throws Exception {
    job = new Job(spark);
    deliverAPurgeAfterTheCommit();

    assertRightRows(job.run(), 1);
    assertEquals(ALL_MAPS, job.history.mapsOf(1));
    assertEquals(List.of(), job.history.mapsOf(2));
  }

  @Test
  void withoutTheFenceALatePurgeCostsASecondRetry() throws Exception {
    job = new Job(spark, FENCE);
    deliverAPurgeAfterTheCommit();

    assertRightRows(job.run(), 2);
    job.history.awaitFailure("in epoch 1: the index does not match");
  }

  @Test
  void withoutFenceAndFilterALatePurgeLosesRows() throws Exception {
    job = new Job(spark, FENCE, FILTER);
    deliverAPurgeAfterTheCommit();

    assertTrue(job.run().size() < Rows.expected().size());
  }

  @Test
  void aDamagedStatusLeadsToACleanRerun() throws Exception {
    job = new Job(spark);
    job.script.at(REDUCE_START, ANY, 0, () -> markEmpty(3, 4));

    assertRightRows(job.run(), 1);
    job.history.awaitFailure("the status of map 3 is DAMAGED_BLOCKS");
    assertEquals(ALL_MAPS, job.history.mapsOf(1));
    assertEquals(3, job.assignment().servers().size(), "no server is to blame");
  }

  @Test
  void withoutTheSealADamagedStatusLosesRows() throws Exception {
    job = new Job(spark, SEAL);
    job.script.at(REDUCE_START, ANY, 0, () -> markEmpty(3, 4));

    List<String> remaining = new ArrayList<>(Rows.expected());
    assertTrue(remaining.removeIf(row -> row.startsWith(Rows.delivered(4, "map 3 "))));
    assertIterableEquals(remaining, job.run());
  }

  @Test
  void aStaleStatusRerunsOnlyItsMap() throws Exception {
    job = new Job(spark);
    Signal released = holdMap0ThroughARetry(MAP_END);
    // Its late success replaces the status of its rerun, just before the stage ends.
    job.script.at(
        MID_MAP,
        1,
        1,
        () -> {
          job.history.awaitMap(0, 1);
          released.give();
          assertTrue(job.history.awaitMap(0, 0).succeeded());
        });

    assertRightRows(job.run(), 1);
    job.history.awaitFailure("the status of map 0 is STALE in epoch 1");
    assertEquals(List.of(0), job.history.mapsOf(2));
  }

  private Script.Action prepare(Fault fault) {
    if (fault == Fault.HANG) {
      job.timeout = Duration.ofSeconds(3);
    }
    return switch (fault) {
      case KILL -> job.victim()::kill;
      case RESTART -> job.victim()::restart;
      case HANG -> job.victim()::hang;
    };
  }

  /** In the middle of the last map, when the others have finished. */
  private void strikeDuringTheWrite(Fault fault) {
    Script.Action strike = prepare(fault);
    job.script.at(
        MID_MAP,
        5,
        0,
        () -> {
          awaitMaps(0, 1, 2, 3, 4);
          strike.run();
        });
  }

  /** Holds the first attempt of map 0 until the signal, while a killed server ends epoch 0. */
  private Signal holdMap0ThroughARetry(Cues.Point point) {
    Signal held = new Signal();
    Signal released = new Signal();
    job.script.at(
        point,
        0,
        0,
        () -> {
          held.give();
          released.await();
        });
    job.script.at(
        MID_MAP,
        5,
        0,
        () -> {
          held.await();
          awaitMaps(1, 2, 3, 4);
          job.victim().kill();
        });
    return released;
  }

  /** The old attempt of map 0 pushes its second half in the middle of the new one. */
  private void keepWritingAfterThePurge() {
    Signal released = holdMap0ThroughARetry(MID_MAP);
    job.script.at(
        MID_MAP,
        0,
        1,
        () -> {
          released.give();
          job.history.awaitMap(0, 0);
        });
    // An unfenced straggler succeeds, which would end the stage before the new attempt has a
    // status.
    job.script.at(MID_MAP, 1, 1, () -> job.history.awaitMap(0, 1));
  }

  private boolean stragglerLeftBlocks() throws Exception {
    long straggler = job.history.awaitMap(0, 0).id();
    ServerClient client = new ServerClient(job.servers.get(0).id(), job.shuffleId(), Job.PATIENCE);
    return client.index(0).stream().anyMatch(block -> block.taskAttemptId() == straggler);
  }

  /**
   * The first leader's first advance is held up. Another leader commits, every map is rerun, and
   * only then does it reach its server.
   */
  private void deliverAPurgeAfterTheCommit() {
    // Under load, other leaders may lose so short a lease too.
    job.settings.lease(Duration.ofSeconds(2)).maxLeaders(100);
    AtomicBoolean first = new AtomicBoolean(true);
    Signal released = new Signal();
    Signal delivered = new Signal();
    job.network =
        (epoch, advance) -> {
          if (epoch == 0 || !first.getAndSet(false)) {
            return advance.send();
          }
          released.await();
          long incarnation = advance.send();
          delivered.give();
          return incarnation;
        };
    job.script.at(REDUCE_START, ANY, 0, job.victim()::kill);
    job.script.at(
        REDUCE_START,
        ANY,
        1,
        () -> {
          assertEquals(1, job.assignment().epoch());
          released.give();
          delivered.await();
        });
  }

  /** In the driver's copy, before any executor has fetched it. */
  private void markEmpty(int map, int partition) throws ReflectiveOperationException {
    var tracker = (MapOutputTrackerMaster) spark.env().mapOutputTracker();
    MapStatus status = tracker.shuffleStatuses().apply(job.shuffleId()).mapStatuses()[map];
    Field sizes = status.getClass().getDeclaredField("compressedSizes");
    sizes.setAccessible(true);
    ((byte[]) sizes.get(status))[partition] = 0;
  }

  private void awaitMaps(int... maps) throws InterruptedException {
    for (int map : maps) {
      job.history.awaitMap(map, 0);
    }
  }

  /** Also that they took this many retries, all under the job's one shuffle id. */
  private void assertRightRows(List<String> rows, int epoch) {
    assertIterableEquals(Rows.expected(), rows);
    assertEquals(epoch, job.assignment().epoch());
    List<String> shuffles =
        job.servers.stream()
            .flatMap(server -> Stream.of(server.folder.toFile().list()))
            .filter(name -> name.matches("\\d+"))
            .distinct()
            .toList();
    assertEquals(List.of(Integer.toString(job.shuffleId())), shuffles);
  }

  private void assertVictimFailed(String kind, String cause) throws InterruptedException {
    job.history.awaitFailure(kind + " failed on " + job.victim().id() + " in epoch 0: " + cause);
    assertEquals(
        List.of(job.servers.get(0).id(), job.servers.get(1).id()),
        job.assignment().servers().stream().map(Assignment.Server::id).toList());
  }

  private static final class Signal {
    private final CompletableFuture<Void> given = new CompletableFuture<>();

    void give() {
      given.complete(null);
    }

    void await() {
      given.orTimeout(Job.PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    }
  }
}
