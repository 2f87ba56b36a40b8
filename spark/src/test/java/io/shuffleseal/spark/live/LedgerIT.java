package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.storage.ShuffleDataBlockId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A job whose shuffle has lost, doubled or changed rows does not succeed with them. */
class LedgerIT {
  private static final List<FileFault> SILENT =
      Arrays.asList(FileFault.CUT_AT_BLOCK, FileFault.BLOCK_REPEATED);

  private static Rows damaged(Rows rows, FileFault fault) {
    fault.strike(rows.shuffle, new SplittableRandom(1));
    return rows;
  }

  @ParameterizedTest
  @ValueSource(strings = {"stock", "warn"})
  void withoutTheLedgerOrUnderWarnTheRowsAreWrong(String mode) {
    SparkConf warn = App.withPlugin(App.local()).set(App.RECOVERY, "warn");
    try (App app = new App(mode.equals("stock") ? App.local() : warn)) {
      for (FileFault fault : SILENT) {
        Rows rows = damaged(Rows.sql(app), fault);
        assertNotEquals(rows.expected, rows.readAndShuffleAgain());
      }
      assertEquals(0, app.failedTasks());
      assertEquals(mode.equals("warn") ? 2 : 0, app.log.doubts().size());
    }
  }

  /** The thresholds choose the bypass writer and the serialized one. Combining takes the third. */
  @ParameterizedTest
  @CsvSource({"0, count, 200", "0, content, 0", "2, content, 200"})
  void resultStageFailsAndTheActionThenSucceeds(int executors, String audit, String bypassUpTo) {
    SparkConf conf =
        App.withPlugin(executors == 0 ? App.local() : App.cluster(executors))
            .set(App.AUDIT, audit)
            .set("spark.serializer", KryoSerializer.class.getName())
            .set("spark.shuffle.sort.bypassMergeThreshold", bypassUpTo);
    try (App app = App.start(conf, executors)) {
      // Spark notices a cut file if it is fetched from another executor.
      for (FileFault fault : executors == 0 ? SILENT : Arrays.asList(FileFault.BLOCK_REPEATED)) {
        assertStopped(app, damaged(Rows.sql(app), fault));
        assertHealed(app, damaged(Rows.sql(app), fault));
      }
      assertStopped(app, damaged(Rows.combined(app), FileFault.BLOCK_REPEATED));
      assertEquals(0, app.removedBlockManagers());
    }
  }

  private static void assertStopped(App app, Rows rows) {
    app.log.clear();
    app.takeAccounts();
    String message = assertThrows(SparkException.class, rows::read).getMessage();
    for (String part :
        Arrays.asList(
            "shuffle " + rows.shuffle.id,
            "8,000 rows were written and",
            "run the action again",
            "stage ")) {
      assertTrue(message.contains(part), message);
    }
    assertEquals(rows.expected, rows.read());
    assertEquals(Rows.MAPS, rows.shuffle.rerunMaps());
    assertEquals(1, app.log.doubts().size());
    assertEquals(Arrays.asList("unbalanced", "balanced"), app.takeAccounts());
  }

  private static void assertHealed(App app, Rows rows) {
    app.log.clear();
    assertEquals(rows.expected, rows.readAndShuffleAgain());
    assertEquals(1, app.log.doubts().size());
    assertTrue(app.log.doubts().get(0).contains("Cure: computing the shuffle again"));
  }

  @ParameterizedTest
  @CsvSource({"count, false", "content, true"})
  void changedRowIsFoundByItsContent(String audit, boolean isFound) throws IOException {
    SparkConf conf = App.withPlugin(App.local()).set("spark.shuffle.compress", "false");
    try (App app = new App(conf.set(App.AUDIT, audit))) {
      Rows rows = Rows.sql(app);
      byte[] data = Files.readAllBytes(rows.shuffle.dataFile(0));
      data[data.length - 3] ^= 4;
      Files.write(rows.shuffle.dataFile(0), data);
      assertEquals(isFound, rows.expected.equals(rows.readAndShuffleAgain()));
      assertEquals(
          isFound, app.log.doubts().toString().contains("8,000 read, but their content differs"));
    }
  }

  @Test
  void failDoesNotHealAndKeepsNothingThatWasMadeFromWrongRows() {
    try (App app = new App(App.withPlugin(App.local()).set(App.RECOVERY, "fail"))) {
      Rows rows = damaged(Rows.sql(app), FileFault.CUT_AT_BLOCK);
      JavaRDD<String> twice = Rows.shuffledAgain(rows.lastStage);
      assertThrows(SparkException.class, twice::count);
      assertEquals(rows.expected, Rows.sorted(twice));
    }
  }

  @Test
  void nothingIsCommittedOrStaysCachedAndHealingIsTriedOnce(@TempDir Path folder) {
    try (App app = new App(App.withPlugin(App.local()).setMaster("local[1]"))) {
      File output = folder.resolve("output").toFile();
      Rows written = damaged(Rows.sql(app), FileFault.CUT_AT_BLOCK);
      assertThrows(
          SparkException.class,
          () ->
              SparkSession.builder()
                  .getOrCreate()
                  .createDataset(written.lastStage.rdd(), Encoders.STRING())
                  .write()
                  .text(output.getPath()));
      assertFalse(new File(output, "_SUCCESS").exists());
      assertEquals(0, output.list((parent, name) -> name.startsWith("part-")).length);

      Rows cached = damaged(Rows.sql(app), FileFault.CUT_AT_BLOCK);
      cached.lastStage.cache();
      String message = assertThrows(SparkException.class, cached::readAndShuffleAgain).getMessage();
      assertTrue(message.contains("unpersist"), message);
      Await.until(
          "the cached partitions are dropped",
          () ->
              IntStream.range(0, Rows.PARTITIONS)
                  .allMatch(
                      p ->
                          app.spark
                              .env()
                              .blockManager()
                              .getStatus(new RDDBlockId(cached.lastStage.id(), p))
                              .isEmpty()));
      assertEquals(cached.expected, cached.read());

      app.log.clear();
      Rows again = Rows.sql(app);
      int id = again.shuffle.id;
      JavaRDD<String> cutEachTime =
          again
              .lastStage
              .coalesce(1)
              .mapPartitions(
                  rows -> {
                    long mapId =
                        App.activeTracker().shuffleStatuses().apply(id).mapStatuses()[0].mapId();
                    Files.write(Shuffle.file(new ShuffleDataBlockId(id, mapId, 0)), new byte[0]);
                    return rows;
                  });
      assertThrows(SparkException.class, Rows.shuffledAgain(cutEachTime)::count);
      assertEquals(2, app.log.doubts().size(), app.log.doubts()::toString);
    }
  }

  /** Spark registers a straggler's output over that of the task which has replaced it. */
  @Test
  void taskThatOutlivesItsDiscardedAttemptLeavesNoOutput() throws IOException {
    try (App app = new App(App.withPlugin(App.local()))) {
      Rows rows = Rows.sql(app);
      Files.write(rows.shuffle.dataFile(0), new byte[0]);
      Gate replaced = new Gate(1);
      Gate registered = new Gate(1);
      app.spark
          .sc()
          .addSparkListener(
              new SparkListener() {
                @Override
                public void onTaskEnd(SparkListenerTaskEnd event) {
                  if (event.stageAttemptId() == 0
                      && event.taskInfo().index() == 0
                      && replaced.isOpen()) {
                    registered.countDown();
                  }
                }
              });
      JavaRDD<String> straggling =
          rows.lastStage
              .glom()
              .flatMap(
                  read -> {
                    int attempt = TaskContext.get().stageAttemptNumber();
                    if (attempt == 0 && TaskContext.getPartitionId() == 0) {
                      replaced.await();
                    } else if (attempt == 1 && TaskContext.getPartitionId() == 3) {
                      replaced.countDown();
                      registered.await();
                    }
                    return read.iterator();
                  });
      assertEquals(rows.expected, Rows.sorted(Rows.shuffledAgain(straggling)));
    }
  }

  @Test
  void oldFetchProtocolTurnsTheLedgerOffWithAWarning() {
    SparkConf conf = App.withPlugin(App.local()).set("spark.shuffle.useOldFetchProtocol", "true");
    try (App app = new App(conf)) {
      Rows rows = Rows.rdd(app);
      assertEquals(rows.expected, rows.read());
      assertEquals(1, app.log.startingWith("WARN shuffle-seal's row ledger is off").size());
      assertEquals(Arrays.asList(), app.takeAccounts());
    }
  }
}
