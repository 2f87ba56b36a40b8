package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.shuffleseal.ShuffleSeal;
import io.shuffleseal.spark.internal.status.Internals;
import io.shuffleseal.spark.live.OtherManagers.OtherManager;
import io.shuffleseal.spark.live.OtherManagers.OwnStampManager;
import io.shuffleseal.spark.live.OtherManagers.OwnStatusManager;
import io.shuffleseal.spark.live.OtherPlugins.Overwrite;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SimpleFutureAction;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Tuple2;

/** The plugin says whether it protects the application, and is never falsely safe. */
class StartUpIT {
  private static final String MANAGER = "spark.shuffle.manager";
  private static final RddJob JOB = new RddJob(2, 10, 100);

  @Test
  void logsOneLine() {
    SparkConf conf = App.withPlugin(App.local()).set(App.ALGORITHM, "crc32c").set(MANAGER, "SORT");
    try (App app = new App(conf)) {
      String expected =
          String.format(
              "INFO shuffle-seal %s protects map statuses, blocks, row counts, reruns: algorithm"
                  + " CRC32C, back end %s, recovery repair",
              ShuffleSeal.version(), ShuffleSeal.backend());
      assertEquals(Arrays.asList(expected), app.log.startingWith(""));
      assertTrue(!ShuffleSeal.backend().equals("java"), "the jar carries its native library");
      assertEquals(1, App.metric("protected"));
    }
  }

  @Test
  void loadedButOffChangesNothingAndSaysSo() {
    try (App app = new App(App.withPlugin(App.local()).set(App.ENABLED, "false"))) {
      assertEquals(SortShuffleManager.class, app.spark.env().shuffleManager().getClass());
      assertUnprotected(app, App.ENABLED + " is false");
      assertFalse(app.spark.getConf().contains("spark.sql.extensions"));
    }
  }

  @ParameterizedTest
  @CsvSource({
    App.ALGORITHM + ", md5, CRC32C",
    App.RECOVERY + ", heal, RETRY",
    App.ON_UNSUPPORTED + ", ignore, WARN",
    App.AUDIT + ", content, Remove",
    App.BLOCKS + ", no, no",
    App.REBUILD_BYTES + ", plenty, plenty",
    App.REBUILD_TIME + ", -5s, 1s",
    App.ENABLED + ", yes, yes"
  })
  void badValueStopsStartUp(String key, String value, String hint) {
    SparkConf conf = App.withPlugin(App.local()).set(key, value);
    String message = assertThrows(IllegalArgumentException.class, () -> new App(conf)).getMessage();
    assertTrue(message.contains(key) && message.contains(value) && message.contains(hint), message);
  }

  @ParameterizedTest
  @CsvSource({
    App.BLOCKS + ", false, 1011, blocks",
    App.AUDIT + ", off, 1100, row counts|reruns",
    "spark.shuffle.sort.io.plugin.class, io.shuffleseal.spark.live.OtherManagers$OtherStorage, 1011, blocks",
    MANAGER
        + ", io.shuffleseal.spark.live.OtherManagers$OtherManager, 1000, blocks|row counts|reruns"
  })
  void partThatIsOffIsAWarningAndShowsInTheGauges(
      String key, String value, String gauges, String parts) {
    try (App app = new App(App.withPlugin(App.local()).set(key, value))) {
      assertEquals(
          gauges,
          Stream.of("Statuses", "Blocks", "RowCounts", "Reruns")
              .map(part -> "" + App.metric("guards" + part))
              .collect(Collectors.joining()));
      assertEquals(0, App.metric("protected"));
      List<String> warnings = app.log.startingWith("WARN");
      assertEquals(parts.split("\\|", -1).length, warnings.size(), warnings::toString);
      String reason = key.startsWith("spark.shuffleSeal") ? key : value;
      for (String warning : warnings) {
        assertTrue(warning.matches(".* does not guard (" + parts + "): .*"), warning);
        assertTrue(warning.contains(reason), warning);
      }
      assertEquals(JOB.expectedRows(), JOB.stage(app).rows());
      assertEquals(gauges.charAt(1) == '1', App.metric("blocksProven") > 0);
    }
  }

  @Test
  void misspeltKeyGetsAWarning() {
    try (App app = new App(App.withPlugin(App.local()).set("spark.shuffleseal.recovery", "warn"))) {
      assertOneWarning(app, "no setting spark.shuffleseal.recovery");
    }
  }

  @Test
  void unknownShuffleManagerWithStockStatusesIsProtected() {
    assertOtherManagerProtected(
        App.withPlugin(App.local()).set(MANAGER, OtherManager.class.getName()));
  }

  @Test
  void shuffleManagerChosenByALaterPluginIsProtectedToo() {
    assumeFalse(App.SPARK_VERSION.startsWith("3."), "plugins choose the manager from Spark 4 on");
    assertOtherManagerProtected(
        Overwrite.afterShuffleSeal(App.local(), MANAGER, OtherManager.class.getName()));
  }

  private static void assertOtherManagerProtected(SparkConf conf) {
    try (App app = new App(conf)) {
      Repairs.assertHealthy(app, RddJob.COMPRESSED);
      Repairs.assertRepaired(
          app, RddJob.HIGHLY_COMPRESSED, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT);
      assertEquals(OtherManager.class, app.spark.env().shuffleManager().getClass());
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {OwnStatusManager.class, OwnStampManager.class})
  void shuffleManagerWithOtherStatusesIsRefusedByNameOrLeftAlone(Class<?> manager) {
    SparkConf conf = App.withPlugin(App.local()).set(MANAGER, manager.getName());
    try (App app = new App(conf)) {
      String message = assertThrows(SparkException.class, () -> JOB.stage(app).rows()).getMessage();
      assertTrue(message.contains(manager.getName()), message);
      assertTrue(message.contains(App.ON_UNSUPPORTED), message);
      assertEquals(0, App.metric("protected"));
    }
    for (String tolerant : Arrays.asList(App.ON_UNSUPPORTED, App.RECOVERY)) {
      try (App app = new App(conf.clone().set(tolerant, "warn"))) {
        assertEquals(JOB.expectedRows(), JOB.stage(app).rows());
        assertEquals(JOB.expectedRows(), JOB.stage(app).rows());
        assertEquals(0, App.metric("protected"));
        assertOneWarning(app, manager.getName());
      }
    }
  }

  /** Executors hand the name to the external shuffle service, and an old one knows only Spark's. */
  @Test
  void leavesTheSettingOfTheShuffleManagerAlone() {
    try (App app = new App(App.withPlugin(App.local()))) {
      Repairs.assertHealthy(app, JOB);
      assertEquals(JOB.maps, App.metric("stamped"));
      assertFalse(app.spark.env().conf().contains(MANAGER));
    }
  }

  @Test
  void shuffleWithTooManyPartitionsIsRefusedAtOnce() {
    try (App app = new App(App.withPlugin(App.local()))) {
      Gate never = new Gate(1);
      JavaPairRDD<Integer, Integer> shuffled =
          app.spark
              .parallelize(Arrays.asList(1), 1)
              .mapToPair(
                  row -> {
                    never.await();
                    return new Tuple2<>(row, row);
                  })
              .partitionBy(new HashPartitioner((1 << 24) + 1));
      app.spark.setJobGroup("refused", "", true);
      SimpleFutureAction<?> maps = app.spark.sc().submitMapStage(Shuffle.dependencyOf(shuffled));
      Await.until("the job ends", maps::isCompleted);
      String message = maps.value().get().failed().get().getMessage();
      assertTrue(message.contains("16777216 partitions"), message);
      app.spark.clearJobGroup();
    }
  }

  @Test
  void executorWithoutThePluginStopsTheJob() {
    try (App app = App.start(withoutThePluginOnExecutors(), 1)) {
      String message = assertThrows(SparkException.class, () -> JOB.stage(app)).getMessage();
      assertTrue(message.contains("Executor 0 on host 127.0.0.1 runs without"), message);
      assertEquals(0, App.metric("protected"));
    }
  }

  @Test
  void executorWithoutThePluginIsKeptFromSealedBlocksEvenUnderWarn() {
    try (App app = App.start(withoutThePluginOnExecutors().set(App.RECOVERY, "warn"), 1)) {
      assertEquals(1, app.spark.parallelize(Arrays.asList(1), 1).count());
      String message = assertThrows(SparkException.class, () -> JOB.stage(app)).getMessage();
      assertTrue(message.contains("Executor 0 on host 127.0.0.1 runs without"), message);
    }
  }

  @Test
  void executorWithoutThePluginGetsOneWarningUnderWarnIfBlocksAreNotSealed() {
    SparkConf conf =
        withoutThePluginOnExecutors().set(App.RECOVERY, "warn").set(App.BLOCKS, "false");
    try (App app = App.start(conf, 1)) {
      assertEquals(SqlJob.COALESCED.expectedRows(), SqlJob.COALESCED.stage(app).rows());
      assertEquals(JOB.expectedRows(), JOB.stage(app).rows());
      assertOneWarning(app, "Executor 0 on host 127.0.0.1 runs without");
      assertEquals(0, App.metric("protected"));
    }
  }

  private static SparkConf withoutThePluginOnExecutors() {
    return Overwrite.afterShuffleSeal(App.cluster(1), "spark.plugins", "");
  }

  /** As the docs recommend for a whole cluster. */
  @Test
  void defaultListProtectsAJobThatNamesItsOwnPlugins() {
    SparkConf conf =
        App.withPlugin(App.local())
            .set("spark.plugins.defaultList", App.PLUGIN)
            .set("spark.plugins", OtherPlugins.FallbackOnExecutorZero.class.getName());
    try (App app = new App(conf)) {
      Repairs.assertRepaired(app, RddJob.COMPRESSED, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT);
    }
  }

  private static void assertUnprotected(App app, String warning) {
    Job.Staged staged = JOB.stage(app);
    assertEquals(JOB.expectedRows(), staged.rows());
    assertEquals(JOB.partitions, Internals.compressedSizes(staged.shuffle.statuses()[0]).length);
    assertEquals(0, App.metric("protected"));
    assertOneWarning(app, warning);
  }

  private static void assertOneWarning(App app, String part) {
    app.drainEvents();
    List<String> warnings = app.log.startingWith("WARN");
    warnings.removeIf(line -> line.contains("does not guard"));
    assertTrue(warnings.size() == 1 && warnings.get(0).contains(part), warnings::toString);
  }
}
