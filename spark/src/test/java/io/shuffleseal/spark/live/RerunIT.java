package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A map is rerun after the first reader's result has been kept, and writes other rows. */
class RerunIT {
  private static final List<String> IDS =
      IntStream.range(0, 800).mapToObj(String::valueOf).sorted().collect(Collectors.toList());

  /** The key and the value of a row. Spark takes {@code attempt()} to be repeatable. */
  enum Rerun {
    EQUAL("id", "0"),
    OTHER_BYTES("id", "attempt()"),
    OTHER_KEYS("hash(id, attempt())", "0");

    final String key;
    final String value;

    Rerun(String key, String value) {
      this.key = key;
      this.value = value;
    }
  }

  @ParameterizedTest
  @CsvSource({
    // recovery, who reruns, how it differs, whether the reader writes a shuffle, the ending
    "stock,  Spark, OTHER_KEYS,  false, wrong rows",
    "repair, we,    EQUAL,       false, ",
    "repair, we,    OTHER_BYTES, false, shuffle-seal had rerun",
    "repair, we,    OTHER_KEYS,  false, shuffle-seal had rerun",
    "retry,  we,    OTHER_KEYS,  false, shuffle-seal had rerun",
    "repair, we,    OTHER_KEYS,  true,  Cure: computing all of the stage",
    "repair, Spark, OTHER_KEYS,  false, other numbers of rows",
    "repair, Spark, OTHER_KEYS,  true,  Cure: computing all of the stage",
    "repair, Spark, OTHER_BYTES, false, Cure: none; a rerun may differ",
    "fail,   Spark, OTHER_BYTES, false, Spark had rerun"
  })
  void neverEndsInASilentMix(
      String recovery, String cause, Rerun rerun, boolean shufflesAgain, String ending) {
    SparkConf stock = withoutSparksCheck();
    boolean isStock = recovery.equals("stock");
    try (App app = new App(isStock ? stock : App.withPlugin(stock).set(App.RECOVERY, recovery))) {
      JavaRDD<String> halted = readerThatMeetsARerun(app, rerun, cause.equals("we"));
      JavaRDD<String> job = shufflesAgain ? Rows.shuffledAgain(halted) : halted;
      if (isStock) {
        assertNotEquals(IDS, Rows.sorted(job));
      } else if (ending == null) {
        assertEquals(IDS, Rows.sorted(job));
        assertEquals(Arrays.asList(), app.log.doubts());
        assertTrue(app.takeAccounts().contains("balanced"));
      } else if (ending.startsWith("Cure")) {
        assertEquals(IDS, Rows.sorted(job));
        assertTrue(app.log.doubts().get(0).contains(ending), app.log.doubts()::toString);
      } else {
        String message = assertThrows(SparkException.class, job::count).getMessage();
        assertTrue(message.contains(ending), message);
        assertEquals(IDS, Rows.sorted(job));
      }
    }
  }

  @Test
  void countAloneSeesRowsThatChangeKeys() {
    try (App app = new App(App.withPlugin(withoutSparksCheck()).set(App.AUDIT, "count"))) {
      JavaRDD<String> job = readerThatMeetsARerun(app, Rerun.OTHER_KEYS, false);
      String message = assertThrows(SparkException.class, job::count).getMessage();
      assertTrue(message.contains("other numbers of rows"), message);
    }
  }

  /** No result is kept when the stage is retried, but the straggler's is about to be. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void stragglerThatOutlivesItsAttemptIsNotMixedIn(boolean hasPlugin) {
    SparkConf stock = withoutSparksCheck();
    try (App app = new App(hasPlugin ? App.withPlugin(stock) : stock)) {
      JavaRDD<String> job = readerWithAStraggler(app);
      if (hasPlugin) {
        String message = assertThrows(SparkException.class, job::count).getMessage();
        assertTrue(message.contains("other numbers of rows"), message);
      } else {
        assertNotEquals(IDS, Rows.sorted(job));
      }
    }
  }

  /**
   * Task 0 reads, and then hangs until a reader of the retry has ended. Meanwhile task 1 has a map
   * rerun.
   */
  private static JavaRDD<String> readerWithAStraggler(App app) {
    JavaRDD<String> ids = shuffledIds(Rerun.OTHER_KEYS);
    int shuffleId = Shuffle.latest(app, 4).id;
    Gate hasRead = new Gate(1);
    Gate retryHasRead = new Gate(1);
    return ids.coalesce(4)
        .mapPartitionsWithIndex(
            (index, rows) -> {
              boolean isRetry = TaskContext.get().stageAttemptNumber() > 0;
              if (!isRetry && index > 0) {
                hasRead.await();
                MapOutputTrackerMaster tracker = App.activeTracker();
                MapStatus lost =
                    tracker.shuffleStatuses().apply(shuffleId).mapStatuses()[Fault.VICTIM];
                tracker.unregisterMapOutput(shuffleId, Fault.VICTIM, lost.location());
              }
              List<String> all = new ArrayList<>();
              try {
                rows.forEachRemaining(all::add);
              } finally {
                if (isRetry) {
                  retryHasRead.countDown();
                }
              }
              if (index == 0 && !isRetry) {
                hasRead.countDown();
                retryHasRead.await();
              } else if (index == 0) {
                Await.until("the straggler has won", () -> hasFinished(0));
              }
              return all.iterator();
            },
            true);
  }

  private static boolean hasFinished(int partition) {
    return SparkContext.getOrCreate()
        .dagScheduler()
        .activeJobs()
        .iterator()
        .next()
        .finished()[partition];
  }

  /** From 4.1, Spark has a check of its own, which would come first. */
  private static SparkConf withoutSparksCheck() {
    return App.local()
        .set("spark.sql.shuffle.orderIndependentChecksum.enabled", "false")
        .set("spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch", "false");
  }

  /** Its maps have run. */
  private static JavaRDD<String> shuffledIds(Rerun rerun) {
    SparkSession session =
        SparkSession.builder().config("spark.sql.adaptive.enabled", false).getOrCreate();
    UDF0<Long> attempt = () -> TaskContext.get().taskAttemptId();
    session.udf().register("attempt", attempt, DataTypes.LongType);
    String query =
        String.format(
            "SELECT /*+ REPARTITION(4, key) */ id, %s AS key, %s FROM range(0, 800, 1, 4)",
            rerun.key, rerun.value);
    JavaRDD<String> ids =
        session.sql(query).queryExecution().toRdd().toJavaRDD().map(row -> "" + row.getLong(0));
    ids.count();
    return ids;
  }

  private static JavaRDD<String> readerThatMeetsARerun(App app, Rerun rerun, boolean isOurs) {
    JavaRDD<String> ids = shuffledIds(rerun);
    Shuffle shuffle = Shuffle.latest(app, 4);
    Gate struck = new Gate(1);
    app.drainEvents();
    app.spark
        .sc()
        .addSparkListener(
            new SparkListener() {
              private boolean hasStruck;

              @Override
              public void onTaskEnd(SparkListenerTaskEnd event) {
                if (!hasStruck) {
                  hasStruck = true;
                  if (isOurs) {
                    shuffle.loseIndexFile(Fault.VICTIM);
                    Fault.STATUS_EMPTIED.apply(shuffle.statuses(), shuffle.partitions);
                  } else {
                    app.tracker()
                        .unregisterMapOutput(
                            shuffle.id, Fault.VICTIM, shuffle.statuses()[Fault.VICTIM].location());
                  }
                  struck.countDown();
                }
              }
            });
    // A coalesced partition builds no reader until its first row is asked for.
    return ids.coalesce(4)
        .mapPartitionsWithIndex(
            (index, rows) -> {
              if (index > 0) {
                struck.await();
              }
              return rows;
            },
            true);
  }
}
