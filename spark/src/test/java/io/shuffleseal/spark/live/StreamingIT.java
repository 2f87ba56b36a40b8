package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Structured Streaming keeps a count for each key in a checkpoint, where rows that one batch has
 * lost stay lost. Every input file is one map, and has each key once.
 */
class StreamingIT {
  private static final int KEYS = 20;

  @TempDir Path folder;
  private Path input;
  private Ambush ambush;
  private int files;

  @BeforeEach
  void makeFolders() throws IOException {
    input = Files.createDirectory(folder.resolve("input"));
    ambush = new Ambush(folder);
  }

  @Test
  void stateStaysExactThroughARestartAndADamagedBatch() throws Exception {
    try (App app = new App(App.withPlugin(conf()))) {
      assertEquals(Collections.nCopies(KEYS, 6L), counts(startNextBatch(), 0));
      Repairs.assertNoAlarm(app);
    }
    try (App app = new App(App.withPlugin(conf()))) {
      assertEquals(Collections.nCopies(KEYS, 12L), counts(startNextBatch(), 1));
      Repairs.assertNoAlarm(app);
      assertTrue(App.metric("verified") > 0);

      assertEquals(Collections.nCopies(KEYS, 18L), counts(startDamagedBatch(app), 2));
      assertEquals(Collections.nCopies(KEYS, 24L), counts(startNextBatch(), 3));
      Ambush.assertVictimWasRebuilt(app);
    }
  }

  @Test
  void batchWithAnEmptiedFileIsHealed() throws Exception {
    try (App app = new App(App.withPlugin(conf()))) {
      assertEquals(Collections.nCopies(KEYS, 6L), counts(startBatchWithAnEmptiedFile(app), 0));
      BadBlocks.assertOneIncident(app, "Cure: rerunning the map");
    }
  }

  @Test
  void unsealedBatchThatLostRowsIsNotCommittedAndRunsAgainAfterARestart() throws Exception {
    try (App app = new App(App.withPlugin(conf()).set(App.BLOCKS, "false"))) {
      StreamingQuery query = startBatchWithAnEmptiedFile(app);
      String message =
          ExceptionUtils.getStackTrace(
              assertThrows(StreamingQueryException.class, query::awaitTermination));
      assertTrue(message.contains("120 rows were written and 100 read"), message);
      assertFalse(Files.exists(folder.resolve("checkpoints/counts/commits/0")));
      assertEquals(Collections.nCopies(KEYS, 12L), counts(startNextBatch(), 1));
      assertTrue(Files.exists(folder.resolve("checkpoints/counts/commits/0")));
    }
  }

  @Test
  void stockSparkLosesRowsForGood() throws Exception {
    try (App app = new App(conf())) {
      counts(startDamagedBatch(app), 0);
      List<Long> counts = counts(startNextBatch(), 1);
      assertEquals(Arrays.asList(11L, 12L), counts.stream().distinct().sorted().collect(toList()));
      assertEquals(0, app.failedTasks());
    }
  }

  private StreamingQuery startBatchWithAnEmptiedFile(App app) throws Exception {
    Ambush.Armed armed = ambush.arm(app);
    StreamingQuery query = startNextBatch();
    armed.strike(
        (statuses, partitions) -> {
          Path data = Shuffle.latest(app, partitions).dataFile(Fault.VICTIM);
          assertDoesNotThrow(() -> Files.write(data, new byte[0]));
        },
        query::isActive);
    return query;
  }

  private SparkConf conf() {
    return App.local()
        .set("spark.sql.streaming.checkpointLocation", folder.resolve("checkpoints").toString())
        .set("spark.sql.shuffle.partitions", String.valueOf(Ambush.PARTITIONS))
        // Or Spark would pack several files into one map.
        .set("spark.sql.files.openCostInBytes", "1g");
  }

  private StreamingQuery startDamagedBatch(App app) throws IOException, TimeoutException {
    Ambush.Armed armed = ambush.arm(app);
    StreamingQuery query = startNextBatch();
    armed.strike(Fault.BLOCK_EMPTIED, query::isActive);
    return query;
  }

  private StreamingQuery startNextBatch() throws IOException, TimeoutException {
    List<String> keys = IntStream.range(0, KEYS).mapToObj(String::valueOf).collect(toList());
    for (int map = 0; map < Ambush.MAPS; map++) {
      Files.write(input.resolve(files++ + ".txt"), keys);
    }
    return session()
        .readStream()
        .text(input.toString())
        .where(ambush.condition())
        .groupBy("value")
        .count()
        .writeStream()
        .format("memory")
        .queryName("counts")
        .outputMode("complete")
        .trigger(Trigger.AvailableNow())
        .start();
  }

  /** The batch's number shows that the query went on from its checkpoint, and not from scratch. */
  private static List<Long> counts(StreamingQuery query, long batch)
      throws StreamingQueryException {
    query.awaitTermination();
    assertEquals(batch, query.lastProgress().batchId());
    return session().table("counts").collectAsList().stream()
        .map(row -> row.getLong(1))
        .collect(toList());
  }

  private static SparkSession session() {
    return SparkSession.builder().getOrCreate();
  }
}
