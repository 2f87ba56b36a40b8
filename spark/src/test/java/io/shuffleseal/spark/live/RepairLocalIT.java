package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.shuffleseal.spark.internal.status.Internals;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.CoalescedRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleIndexBlockId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import scala.collection.Iterator;
import scala.runtime.AbstractFunction1;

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
      for (Fault fault :
          Arrays.asList(
              Fault.BLOCK_EMPTIED,
              Fault.WRONG_MAP_ID,
              Fault.SIZES_NULL,
              Fault.SLOT_NULL,
              Fault.LOCATION_CHANGED)) {
        cases.add(Arguments.of(job, fault, Place.DRIVER_OBJECT_AFTER_READS));
      }
    }
    cases.add(Arguments.of(RddJob.INDETERMINATE, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT));
    for (SqlJob job : SqlJob.values()) {
      cases.add(Arguments.of(job, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT));
      cases.add(Arguments.of(job, Fault.SLOT_NULL, Place.DRIVER_OBJECT));
      cases.add(Arguments.of(job, Fault.SIZES_CUT_SHORT, Place.DRIVER_OBJECT));
      if (Fault.ROW_CHECKSUM.suits(false)) {
        cases.add(Arguments.of(job, Fault.ROW_CHECKSUM, Place.DRIVER_OBJECT));
      }
      cases.add(Arguments.of(job, Fault.STATUS_EMPTIED, Place.DRIVER_OBJECT_AFTER_READS));
    }
    return cases;
  }

  @ParameterizedTest
  @MethodSource("cases")
  void returnsTheRightRowsByTheCheapestCure(Job job, Fault fault, Place place) {
    Repairs.assertRepaired(app, job, fault, place);
  }

  static List<Arguments> reruns() {
    List<Arguments> cases = new ArrayList<>();
    for (Fault fault : Arrays.asList(Fault.FIVE_STAMPS, Fault.SLOT_NULL, Fault.SIZES_NULL)) {
      cases.add(Arguments.of(RddJob.COMPRESSED, fault));
    }
    for (SqlJob job : SqlJob.values()) {
      cases.add(Arguments.of(job, Fault.FIVE_STAMPS));
    }
    return cases;
  }

  @ParameterizedTest
  @MethodSource("reruns")
  void rerunsTheMapsThatCannotBeRebuilt(Job job, Fault fault) {
    Repairs.assertRerun(app, job, fault);
    assertTrue(app.log.incidents().get(0).contains("no whole index file"));
  }

  /** The scheduler's thread comes here when it loses an executor, and must not fail. */
  @ParameterizedTest
  @EnumSource(names = {"LOCATION_NULL", "SLOT_NULL"})
  void outputsAreRemovedDespiteDamage(Fault fault) {
    Job.Staged staged = Place.DRIVER_OBJECT.stage(app, RddJob.COMPRESSED, fault);
    app.tracker().removeOutputsOnExecutor("another");
    app.tracker().unregisterAllMapAndMergeOutput(staged.shuffle.id);
    assertEquals(0, staged.shuffle.record().numAvailableMapOutputs());
    assertEquals(RddJob.COMPRESSED.expectedRows(), staged.rows());
    assertEquals(RddJob.COMPRESSED.maps, staged.shuffle.rerunMaps());
  }

  @Test
  void rebuildThatFailsBeforeAnyReaderIsTriedAgain() throws IOException {
    Path[] index = new Path[1];
    Path aside = Files.createTempDirectory("index").resolve("aside");
    Job.Staged staged =
        SqlJob.COALESCED.stage(
            app,
            shuffle -> {
              long mapId = shuffle.statuses()[Fault.VICTIM].mapId();
              BlockId block = new ShuffleIndexBlockId(shuffle.id, mapId, 0);
              File file = app.spark.env().blockManager().diskBlockManager().getFile(block);
              assertTrue(file.renameTo(aside.toFile()) && file.mkdir(), "it cannot be read now");
              index[0] = file.toPath();
              Fault.BLOCK_EMPTIED.apply(shuffle.statuses(), shuffle.partitions);
            });
    Await.until(
        "the first try has failed", () -> !app.log.startingWith("WARN 1 damaged").isEmpty());
    Files.move(aside, index[0], StandardCopyOption.REPLACE_EXISTING);
    assertEquals(SqlJob.COALESCED.expectedRows(), staged.rows());
    assertEquals(0, staged.shuffle.rerunMaps());
    assertTrue(app.log.incidents().get(0).contains("Cure: rebuilt"));
  }

  @ParameterizedTest
  @CsvSource({"BLOCK_EMPTIED, 0", "SIZES_CUT_SHORT, 1", "WRONG_MAP_ID, 1"})
  void statusThatArrivesDamagedIsHealed(Fault fault, int reruns) {
    Job.Staged staged = RddJob.COMPRESSED.stage(app);
    MapStatus[] arriving =
        Arrays.stream(staged.shuffle.statuses()).map(Internals::copy).toArray(MapStatus[]::new);
    fault.apply(arriving, staged.shuffle.partitions);
    staged.shuffle.register(Fault.VICTIM, arriving[Fault.VICTIM]);
    assertEquals(RddJob.COMPRESSED.expectedRows(), staged.rows());
    assertEquals(reruns, staged.shuffle.rerunMaps());
    assertTrue(app.log.incidents().get(0).contains("Where: before it reached the driver"));
  }

  /** Spark compares a rerun's row checksum with the earlier one, and would abort over this. */
  @Test
  void rerunIsNotComparedWithADamagedRowChecksum() {
    assumeTrue(Fault.ROW_CHECKSUM.suits(false));
    Job job = SqlJob.LOCAL_READER.withoutIndexFiles(Fault.ROW_CHECKSUM);
    Job.Staged staged =
        Place.DRIVER_OBJECT.stage(
            app,
            job,
            (statuses, partitions) -> {
              Fault.ROW_CHECKSUM.apply(statuses, partitions);
              Fault.BLOCK_EMPTIED.apply(statuses, partitions);
            });
    assertEquals(job.expectedRows(), staged.rows());
    assertEquals(1, staged.shuffle.rerunMaps());
    Object mismatches = Internals.get(staged.shuffle.record(), "checksumMismatchIndices");
    assertTrue(((scala.collection.Iterable<?>) mismatches).isEmpty(), mismatches::toString);
  }

  @Test
  void barrierStageThatNeedsARerunSaysWhyItFails() {
    Job job = new RddJob(6, 2, 600).withoutIndexFiles(Fault.BLOCK_EMPTIED);
    Job.Staged staged = Place.DRIVER_OBJECT.stage(app, job, Fault.BLOCK_EMPTIED);
    // Spark allows no coalescing in a barrier stage.
    RDD<String> shuffled = ((CoalescedRDD<String>) staged.lastStage.rdd()).prev();
    JavaRDD<String> barrier =
        shuffled
            .barrier()
            .mapPartitions(new Unchanged(), false, staged.lastStage.classTag())
            .toJavaRDD();
    String message = assertThrows(SparkException.class, barrier::collect).getMessage();
    assertTrue(message.contains("Damaged map status"), message);
    assertTrue(message.contains("This is a barrier stage"), message);
    assertEquals(job.expectedRows(), new Job.Staged(staged.shuffle, barrier, "").rows());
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
                + " blocks has changed. Affected: partitions 40, 41. Cure: rebuilt the status from"
                + " the map's output; no map was rerun. In: ",
            staged.shuffle.id, staged.shuffle.statuses()[3].mapId());
    Await.until("the incident is logged", () -> !app.log.incidents().isEmpty());
    assertLinesMatch(
        Arrays.asList(Pattern.quote(expected) + "job \\d+, stage \\d+, driver on host 127.0.0.1."),
        app.log.startingWith("WARN"));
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
  void indeterminateStageIsRerunWhole() {
    Job job = RddJob.INDETERMINATE.withoutIndexFiles(Fault.STAMP);
    Job.Staged staged = Place.DRIVER_OBJECT.stage(app, job, Fault.STAMP);
    assertEquals(RddJob.INDETERMINATE.expectedRows(), staged.rows());
    assertEquals(RddJob.INDETERMINATE.maps, staged.shuffle.rerunMaps());
  }

  @Test
  void rebuildSavesAnIndeterminateStageWithFinishedResults() {
    assertEquals(RddJob.INDETERMINATE.expectedRows(), damageAfterFirstResult(false));
  }

  @Test
  void rerunOfAnIndeterminateStageWithFinishedResultsFailsLoudly() {
    SparkException refusal = assertThrows(SparkException.class, () -> damageAfterFirstResult(true));
    assertTrue(refusal.getMessage().contains("indeterminate"), refusal::getMessage);
    assertFalse(app.log.incidents().isEmpty());
  }

  /** The damage strikes after the first result task has finished, and before the others read. */
  private static List<String> damageAfterFirstResult(boolean needsRerun) {
    Job.Staged staged = RddJob.INDETERMINATE.stage(app);
    Gate damaged = new Gate(1);
    SparkListener striker =
        new SparkListener() {
          private boolean struck;

          @Override
          public void onTaskEnd(SparkListenerTaskEnd event) {
            if (!struck && event.taskInfo().index() == 0) {
              struck = true;
              if (needsRerun) {
                staged.shuffle.loseIndexFile(Fault.VICTIM);
              }
              Fault.STATUS_EMPTIED.apply(staged.shuffle.statuses(), staged.shuffle.partitions);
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

  private static final class Unchanged extends AbstractFunction1<Iterator<String>, Iterator<String>>
      implements Serializable {
    private static final long serialVersionUID = 1;

    @Override
    public Iterator<String> apply(Iterator<String> rows) {
      return rows;
    }
  }
}
