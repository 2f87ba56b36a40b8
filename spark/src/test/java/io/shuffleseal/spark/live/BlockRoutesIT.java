package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.shuffleseal.spark.internal.status.Internals;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.BlockManager;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import scala.Option;

/** Blocks that come from another executor, by each route. */
class BlockRoutesIT {
  private static final String TO_DISK_FROM = "spark.network.maxRemoteBlockSizeFetchToMem";
  private static App app;

  enum Route {
    HOST_LOCAL,
    REMOTE,
    FETCHED_TO_DISK
  }

  @BeforeAll
  static void start() {
    SparkConf conf =
        App.cluster(2)
            .set("spark.io.compression.codec", "zstd")
            // Spark turns this off in a local cluster.
            .set("spark.shuffle.readHostLocalDisk", "true");
    app = App.start(App.withPlugin(conf), 2);
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  /** It has each executor read by this route, and with so many faults in transit. */
  private static void take(Route route, int faults) {
    app.onEachExecutor(
        () -> {
          BlockManager manager = SparkEnv.get().blockManager();
          Object hostLocal =
              System.getProperties()
                  .computeIfAbsent(Route.class, any -> manager.hostLocalDirManager());
          Internals.set(
              manager,
              "hostLocalDirManager",
              route == Route.HOST_LOCAL ? hostLocal : Option.empty());
          SparkEnv.get().conf().set(TO_DISK_FROM, route == Route.FETCHED_TO_DISK ? "1" : "200m");
          if (faults > 0) {
            NoisyNetwork.strike(faults);
          }
          return 0;
        });
  }

  private static Rows writtenByBothExecutors() {
    while (true) {
      Rows rows = Rows.sql(app);
      if (Arrays.stream(rows.shuffle.statuses()).map(MapStatus::location).distinct().count() == 2) {
        return rows;
      }
    }
  }

  /** Only the executor that has not written map 0 reads, so the bad block is never its own. */
  private static List<String> readElsewhere(Rows rows, String writer) {
    JavaRDD<String> whole = rows.lastStage.coalesce(1);
    while (true) {
      List<String> read =
          whole
              .union(whole)
              .mapPartitions(
                  all ->
                      SparkEnv.get().executorId().equals(writer)
                          ? Collections.emptyIterator()
                          : all)
              .collect();
      if (!read.isEmpty()) {
        int copies = read.size() / Rows.COUNT;
        List<String> sorted = read.stream().sorted().collect(toList());
        return IntStream.range(0, read.size() / copies)
            .mapToObj(row -> sorted.get(row * copies))
            .collect(toList());
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void damageOnDiskRerunsOneMapAndDropsNoExecutor(Route route) {
    take(route, 0);
    // A file that is cut short fails a remote fetch outright, and that keeps Spark's handling.
    FileFault shortening = route == Route.HOST_LOCAL ? FileFault.EMPTIED : FileFault.BLOCK_LEFT_OUT;
    for (FileFault fault : Arrays.asList(FileFault.BLOCKS_SWAPPED, shortening)) {
      Rows rows = Rows.sql(app);
      String writer = rows.shuffle.statuses()[0].location().executorId();
      fault.strike(rows.shuffle, 0, 2, new SplittableRandom(1));
      String incident =
          BadBlocks.assertHealed(
              app, rows.expected, () -> readElsewhere(rows, writer), rows.shuffle);
      BadBlocks.assertSays(
          incident, "map 0 (", "executor " + writer, "Where: on disk. ", "_0.data");
      assertEquals(route == Route.HOST_LOCAL, incident.contains("blockmgr-"), incident);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"REMOTE", "FETCHED_TO_DISK"})
  void damageInTransitIsFetchedAgain(Route route) {
    Rows rows = writtenByBothExecutors();
    take(route, 1);
    app.log.clear();
    int failedTasks = app.failedTasksOnceIdle();
    while (app.log.badBlocks().size() < 2) {
      assertEquals(rows.expected, rows.read());
    }
    for (String incident : app.log.badBlocks()) {
      BadBlocks.assertSays(incident, "Where: in transit. ", "Cure: fetched the block again");
    }
    assertEquals(0, rows.shuffle.rerunMaps());
    assertEquals(failedTasks, app.failedTasks());
  }

  @Test
  void remoteBatchIsProven() {
    take(Route.REMOTE, 0);
    SparkSession.builder().config("spark.sql.adaptive.enabled", true).getOrCreate();
    Job.Staged staged = SqlJob.COALESCED.stage(app);
    assertEquals(SqlJob.COALESCED.expectedRows(), staged.rows());
    app.log.clear();
    // Whichever executor reads, some of these are remote.
    int maps = staged.shuffle.statuses().length;
    for (int map = 0; map < maps; map++) {
      FileFault.BLOCK_LEFT_OUT.strike(staged.shuffle, map, 4, new SplittableRandom(1));
    }
    assertEquals(SqlJob.COALESCED.expectedRows(), staged.rows());
    assertEquals(maps, app.log.badBlocks().size());
  }
}
