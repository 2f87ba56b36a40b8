package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.shuffleseal.ShuffleSeal;
import io.shuffleseal.spark.internal.status.Internals;
import io.shuffleseal.spark.live.OtherPlugins.OtherManager;
import io.shuffleseal.spark.live.OtherPlugins.Overwrite;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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
              "INFO shuffle-seal %s protects map statuses: algorithm CRC32C, back end %s, recovery"
                  + " repair",
              ShuffleSeal.version(), ShuffleSeal.backend());
      assertEquals(Arrays.asList(expected), app.log.startingWith(""));
      assertTrue(!ShuffleSeal.backend().equals("java"), "the jar carries its native library");
      assertEquals(1, App.metric("protected"));
    }
  }

  @Test
  void loadedButOffChangesNothingAndSaysSo() {
    try (App app = new App(App.local().set("spark.plugins", App.PLUGIN))) {
      assertEquals(SortShuffleManager.class, app.spark.env().shuffleManager().getClass());
      assertUnprotected(app, App.ENABLED + "=true");
    }
  }

  @ParameterizedTest
  @CsvSource({
    App.ALGORITHM + ", md5, CRC32C",
    App.RECOVERY + ", heal, RETRY",
    App.ON_UNSUPPORTED + ", ignore, WARN",
    App.ENABLED + ", yes, yes"
  })
  void badValueStopsStartUp(String key, String value, String hint) {
    SparkConf conf = App.withPlugin(App.local()).set(key, value);
    String message = assertThrows(IllegalArgumentException.class, () -> new App(conf)).getMessage();
    assertTrue(message.contains(key) && message.contains(value) && message.contains(hint), message);
  }

  @Test
  void misspeltKeyGetsAWarning() {
    try (App app = new App(App.withPlugin(App.local()).set("spark.shuffleseal.recovery", "warn"))) {
      assertOneWarning(app, "no setting spark.shuffleseal.recovery");
    }
  }

  @Test
  void anotherShuffleManagerIsRefusedOrLeftAlone() {
    assertOtherManagerNoticed(
        App.withPlugin(App.local()).set(MANAGER, OtherManager.class.getName()));
  }

  @Test
  void shuffleManagerChosenByALaterPluginIsNoticedToo() {
    assumeFalse(App.SPARK_VERSION.startsWith("3."), "plugins choose the manager from Spark 4 on");
    assertOtherManagerNoticed(
        Overwrite.afterShuffleSeal(App.local(), MANAGER, OtherManager.class.getName()));
  }

  private static void assertOtherManagerNoticed(SparkConf conf) {
    String name = OtherManager.class.getName();
    String message =
        assertThrows(UnsupportedOperationException.class, () -> new App(conf)).getMessage();
    assertTrue(message.contains(name) && message.contains(App.ON_UNSUPPORTED), message);
    try (App app = new App(conf.set(App.ON_UNSUPPORTED, "warn"))) {
      assertEquals(OtherManager.class, app.spark.env().shuffleManager().getClass());
      assertUnprotected(app, name);
    }
  }

  @Test
  void shuffleWithTooManyPartitionsIsRefusedAtOnce() {
    try (App app = new App(App.withPlugin(App.local()))) {
      JavaPairRDD<Integer, Integer> shuffled =
          app.spark
              .parallelizePairs(Arrays.asList(new Tuple2<>(1, 1)))
              .partitionBy(new HashPartitioner((1 << 24) + 1));
      Throwable refusal =
          assertThrows(IllegalStateException.class, () -> Shuffle.dependencyOf(shuffled));
      assertTrue(refusal.getCause().getCause().getMessage().contains("16777216 partitions"));
    }
  }

  @Test
  void executorWithoutThePluginStopsTheJob() {
    try (App app = App.start(Overwrite.afterShuffleSeal(App.cluster(1), "spark.plugins", ""), 1)) {
      String message = assertThrows(SparkException.class, () -> JOB.stage(app)).getMessage();
      assertTrue(message.contains("Executor 0 on host 127.0.0.1 runs without"), message);
      assertEquals(0, App.metric("protected"));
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
    assertTrue(warnings.size() == 1 && warnings.get(0).contains(part), warnings::toString);
  }
}
