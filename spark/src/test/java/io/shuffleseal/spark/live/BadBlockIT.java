package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.BlockSealer;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockId;
import org.apache.spark.storage.ShuffleDataBlockId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import scala.Tuple2;
import scala.collection.Iterator;

/** No row of a bad block reaches a task, and the job ends with the right rows. */
class BadBlockIT {
  private static SparkConf protectedZstd() {
    return App.withPlugin(Writer.conf("zstd"));
  }

  @Test
  void withoutThePluginOrItsTrailersTheRowsAreWrong() {
    SparkConf unsealed = protectedZstd().set(App.BLOCKS, "false");
    for (SparkConf conf : Arrays.asList(Writer.conf("zstd"), unsealed)) {
      try (App app = new App(conf)) {
        Rows flipped = Rows.sql(app);
        FileFault.flip(flipped.shuffle, 0, 0);
        assertNotEquals(flipped.expected, flipped.read());
        Rows replaced = Rows.sql(app);
        FileFault.OTHER_MAP.strike(replaced.shuffle, new SplittableRandom(1));
        assertNotEquals(replaced.expected, replaced.read());
      }
    }
  }

  @Test
  void everyFaultCostsOneRerunUnderAResultStage() throws IOException {
    try (App app = new App(protectedZstd())) {
      for (FileFault fault : FileFault.values()) {
        BadBlocks.assertHealed(app, Rows.sql(app), fault);
      }

      Rows rows = Rows.sql(app);
      Path file = rows.shuffle.dataFile(2);
      byte[] firstAttempt = Files.readAllBytes(file);
      FileFault.flip(rows.shuffle, 2, 5);
      BadBlocks.assertSays(
          BadBlocks.assertHealed(app, rows.expected, rows::read, rows.shuffle),
          "shuffle " + rows.shuffle.id + ", map 2 (",
          "host 127.0.0.1",
          "partition 5, file " + file.toRealPath(),
          "Where: on disk. ");

      // The payloads are the same, so only the trailers tell the attempts, and the shuffles, apart.
      for (Rows victim : Arrays.asList(rows, Rows.sql(app))) {
        Files.write(victim.shuffle.dataFile(2), firstAttempt);
        BadBlocks.assertSays(
            BadBlocks.assertHealed(app, victim.expected, victim::read, victim.shuffle),
            "another map, attempt or shuffle");
      }
    }
  }

  @Test
  void readersOfAqeAndReadersThatStopEarlyAreProven() {
    try (App app = new App(App.withPlugin(App.local()))) {
      for (SqlJob job : SqlJob.values()) {
        Job.Staged staged = job.stage(app);
        assertTrue(staged.plan.contains(job.planFeature), staged.plan);
        FileFault.BIT_IN_DATA.strike(staged.shuffle, 1, 0, new SplittableRandom(1));
        BadBlocks.assertHealed(app, job.expectedRows(), staged::rows, staged.shuffle);
      }
      // One block is missing from the middle of a batch.
      Job.Staged batched = SqlJob.COALESCED.stage(app);
      FileFault.BLOCK_LEFT_OUT.strike(batched.shuffle, 1, 4, new SplittableRandom(1));
      BadBlocks.assertHealed(app, SqlJob.COALESCED.expectedRows(), batched::rows, batched.shuffle);

      Rows rows = Rows.sql(app);
      List<String> first = rows.lastStage.take(1);
      FileFault.flip(rows.shuffle, 0, 0);
      BadBlocks.assertHealed(app, first, () -> rows.lastStage.take(1), rows.shuffle);
    }
  }

  @Test
  void largeBlockIsProvenBeforeItsFirstRow() {
    try (App app = new App(protectedZstd())) {
      JavaRDD<String> hashes =
          app.spark
              .parallelize(IntStream.range(0, 60).boxed().collect(toList()), 2)
              .mapToPair(n -> new Tuple2<>(n, noise(n)))
              .partitionBy(new HashPartitioner(2))
              .map(row -> row._1() + " " + Arrays.equals(row._2(), noise(row._1())));
      List<String> expected = Rows.sorted(hashes);
      assertTrue(expected.size() == 60 && expected.stream().allMatch(row -> row.endsWith("true")));
      Shuffle shuffle = Shuffle.latest(app, 2);
      assertTrue(shuffle.statuses()[0].getSizeForBlock(0) > 1 << 20);
      FileFault.flip(shuffle, 0, 0);
      BadBlocks.assertHealed(app, expected, () -> Rows.sorted(hashes), shuffle);

      Shuffle again = Shuffle.latest(app, 2);
      FileFault.CUT_ANYWHERE.strike(again, new SplittableRandom(1));
      BadBlocks.assertHealed(app, expected, () -> Rows.sorted(hashes), again);
    }
  }

  private static byte[] noise(int seed) {
    byte[] noise = new byte[100_000];
    new Random(seed).nextBytes(noise);
    return noise;
  }

  /** Spark's own limit is set so low that any attempt which counted would end the job. */
  @ParameterizedTest
  @CsvSource({"false, 1", "true, 10"})
  void tenBadMapsUseUpNoAttempt(boolean areInOtherPartitions, int retries) {
    try (App app = new App(protectedZstd().set("spark.stage.maxConsecutiveAttempts", "1"))) {
      List<Integer> ids = IntStream.range(0, 1200).boxed().collect(toList());
      JavaRDD<Integer> shuffled =
          app.spark
              .parallelize(ids, 12)
              .mapToPair(id -> new Tuple2<>(id, id))
              .partitionBy(new HashPartitioner(10))
              .values();
      shuffled.count();
      Shuffle shuffle = Shuffle.latest(app, 10);
      IntStream.range(0, 10)
          .forEach(map -> FileFault.flip(shuffle, map, areInOtherPartitions ? map : 3));

      List<Integer> attempts =
          shuffled.map(id -> id * 100 + TaskContext.get().stageAttemptNumber()).collect();
      assertEquals(ids, attempts.stream().map(row -> row / 100).sorted().collect(toList()));
      assertTrue(attempts.stream().allMatch(row -> row % 100 <= retries), attempts::toString);
      assertEquals(10, shuffle.rerunMaps());
      assertEquals(10, app.log.badBlocks().size());
      assertEquals(10, App.metric("healedByRerun"));
    }
  }

  @Test
  void mapThatIsBadAgainAndAgainFailsTheJobAndNamesItsHost() {
    try (App app = new App(protectedZstd())) {
      Rows rows = Rows.sql(app);
      int id = rows.shuffle.id;
      JavaRDD<String> cutEachTime =
          rows.lastStage
              .coalesce(1)
              .mapPartitions(
                  unread -> {
                    long mapId =
                        App.activeTracker().shuffleStatuses().apply(id).mapStatuses()[0].mapId();
                    Files.write(Shuffle.file(new ShuffleDataBlockId(id, mapId, 0)), new byte[0]);
                    return unread;
                  });
      BadBlocks.assertSays(
          assertThrows(SparkException.class, cutEachTime::count).getMessage(),
          "map 0",
          "bad 4 times, on host 127.0.0.1");
      assertEquals(rows.expected, rows.read());
    }
  }

  @Test
  void retryBlamesTheExecutorAndFailStopsTheJob() {
    try (App app = new App(protectedZstd().set(App.RECOVERY, "retry"))) {
      Rows rows = Rows.sql(app);
      FileFault.flip(rows.shuffle, 1, 0);
      assertEquals(rows.expected, rows.read());
      assertEquals(Rows.MAPS, rows.shuffle.rerunMaps());
      BadBlocks.assertOneIncident(app, "Cure: reporting a fetch failure");
    }
    try (App app = new App(protectedZstd().set(App.RECOVERY, "fail").setMaster("local[1,4]"))) {
      Rows rows = Rows.sql(app);
      FileFault.flip(rows.shuffle, 1, 0);
      String message = assertThrows(SparkException.class, rows::read).getMessage();
      BadBlocks.assertSays(message, "Bad block: shuffle 0, map 1");
      assertEquals(0, rows.shuffle.rerunMaps());
    }
  }

  @Test
  void warnReportsABadBlockAndPassesItOnWithoutItsTrailer() throws IOException {
    try (App app = new App(App.withPlugin(Writer.conf("none")).set(App.RECOVERY, "warn"))) {
      Rows rows = Rows.sql(app);
      byte[] data = Files.readAllBytes(rows.shuffle.dataFile(0));
      data[data.length - BlockSealer.TRAILER_LENGTH - 3] ^= 4;
      Files.write(rows.shuffle.dataFile(0), data);
      List<String> read = rows.read();
      assertEquals(Rows.COUNT, read.size());
      read.removeAll(new HashSet<>(rows.expected));
      assertEquals(1, read.size());
      Await.until("the incident is logged", () -> !app.log.badBlocks().isEmpty());
      BadBlocks.assertOneIncident(app, "since recovery is 'warn'");
      assertEquals(0, app.failedTasks());
    }
  }

  /** Spark keeps the files of a map's first attempt under this protocol. */
  @Test
  void oldFetchProtocolHasItsBadFilesReplaced() {
    try (App app = new App(protectedZstd().set("spark.shuffle.useOldFetchProtocol", "true"))) {
      Rows rows = Rows.sql(app);
      FileFault.flip(rows.shuffle, 1, 3);
      assertEquals(rows.expected, rows.read());
      BadBlocks.assertOneIncident(app, "map 1", "Cure: rerunning the map");
    }
  }

  @Test
  void barrierStageThatEndsTheJobSaysWhyItCannotBeHealed() {
    try (App app = new App(protectedZstd().setMaster("local[2]"))) {
      JavaRDD<Integer> shuffled =
          app.spark
              .parallelize(Arrays.asList(0, 1, 2, 3), 2)
              .mapToPair(id -> new Tuple2<>(id, id))
              .partitionBy(new HashPartitioner(2))
              .values();
      JavaRDD<Integer> barrier =
          shuffled
              .rdd()
              .barrier()
              .mapPartitions(new Unchanged(), false, shuffled.classTag())
              .toJavaRDD();
      assertEquals(4, barrier.count());
      FileFault.flip(Shuffle.latest(app, 2), 0, 0);
      BadBlocks.assertSays(
          assertThrows(SparkException.class, barrier::count).getMessage(),
          "Bad block",
          "This is a barrier stage");
    }
  }

  private static final class Unchanged
      extends scala.runtime.AbstractFunction1<Iterator<Integer>, Iterator<Integer>>
      implements Serializable {
    private static final long serialVersionUID = 1;

    @Override
    public Iterator<Integer> apply(Iterator<Integer> rows) {
      return rows;
    }
  }

  @Test
  void readerThatGoesPastTheFetcherIsRefusedByName() {
    try (App app = new App(protectedZstd())) {
      Shuffle shuffle = Rows.sql(app).shuffle;
      BlockId block = new ShuffleBlockId(shuffle.id, shuffle.statuses()[0].mapId(), 0);
      SparkEnv env = app.spark.env();
      ManagedBuffer bytes = env.blockManager().getLocalBlockData(block);
      String message =
          assertThrows(
                  IllegalStateException.class,
                  () -> {
                    try (InputStream sealed = bytes.createInputStream()) {
                      env.serializerManager().wrapStream(block, sealed).close();
                    }
                  })
              .getMessage();
      BadBlocks.assertSays(message, BadBlockIT.class.getName(), App.BLOCKS);
    }
  }
}
