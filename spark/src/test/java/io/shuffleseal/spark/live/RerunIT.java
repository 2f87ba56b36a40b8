package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Tuple2;

/** A map is lost after its output has been read, and its rerun writes other rows. */
class RerunIT {
  private static final int IDS = 800;
  private static final List<String> EACH_ID_ONCE =
      IntStream.range(0, IDS).mapToObj(String::valueOf).sorted().collect(toList());

  /** A query, and what the failure must name: nothing if the job must go on. */
  enum Query {
    PLAIN_KEY("SELECT /*+ REPARTITION(4, id) */ id FROM unordered", null),
    TIMESTAMP("SELECT /*+ REPARTITION(4, id) */ id, now_ish() FROM unordered", null),
    UNDECLARED_TIMESTAMP("SELECT /*+ REPARTITION(4, id) */ id, drawn() FROM ids", null),
    SUM_OF_DOUBLES(
        "SELECT id, sum(x) FROM (SELECT id, now_ish() / 7e0 AS x FROM unordered) GROUP BY id",
        null),
    REPEATABLE_UDF_KEY("SELECT /*+ REPARTITION(4, k) */ id, twice(id) k FROM unordered", null),
    SORTED_ROUND_ROBIN("SELECT /*+ REPARTITION(4) */ id FROM unordered", null),
    RANDOM_KEY("SELECT id FROM unordered DISTRIBUTE BY rand()", "rand("),
    RANDOM_ORDER("SELECT id FROM unordered ORDER BY rand()", "rand("),
    UDF_KEY("SELECT id FROM ids DISTRIBUTE BY drawn() + id", "drawn"),
    ROUND_ROBIN("SELECT /*+ REPARTITION(4) */ id, now_ish() FROM ids", "repartition without keys"),
    POSITIONAL_ID(
        "SELECT /*+ REPARTITION(4, id) */ monotonically_increasing_id(), id FROM unordered",
        "monotonically_increasing_id"),
    UUID("SELECT /*+ REPARTITION(4, id) */ uuid(), id FROM unordered", "uuid("),
    TWO_CONSUMERS(
        "WITH d AS (SELECT /*+ REPARTITION(4, id) */ id, now_ish() % 2 AS side FROM ids)"
            + " SELECT id FROM d WHERE side = 0 UNION ALL SELECT id FROM d WHERE side != 0",
        "more than one operator reads them");

    final String text;
    final String culprit;

    Query(String text, String culprit) {
      this.text = text;
      this.culprit = culprit;
    }
  }

  @AfterEach
  void rest() {
    Saboteur.rest();
  }

  /** From 4.1, Spark has a check of its own, which would come first. */
  private static SparkConf stock() {
    return App.local()
        .set("spark.sql.shuffle.partitions", "4")
        .set("spark.sql.adaptive.coalescePartitions.enabled", "false")
        .set("spark.sql.unionOutputPartitioning", "false")
        .set("spark.sql.shuffle.orderIndependentChecksum.enabled", "false")
        .set("spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch", "false");
  }

  private static App protectedApp() {
    return new App(Saboteur.in(App.withPlugin(stock())));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void resultStageGoesOnJustWhereTheMixIsHarmless(boolean isAdaptive) {
    try (App app = protectedApp()) {
      SparkSession session = session(app, isAdaptive);
      for (Query query : Query.values()) {
        if (query.culprit == null) {
          assertEquals(EACH_ID_ONCE, losingAMapHalfway(app, session, query.text), query::name);
          continue;
        }
        Exception failure =
            assertThrows(
                SparkException.class,
                () -> losingAMapHalfway(app, session, query.text),
                query::name);
        BadBlocks.assertSays(
            failure.getMessage(),
            "Spark had map 0 of \"",
            // From Spark 4, AQE submits its stages from a pool, and so has no better call site.
            isAdaptive ? " at " : "RerunIT.java",
            query.culprit,
            "Make the rows repeatable",
            "part of the output is out already");
      }
      assertEquals(Arrays.asList(), app.log.startingWith("ERROR"));
    }
  }

  /** {@code Dataset.rdd} runs its jobs outside any SQL execution. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void planIsKnownToAJobOverADatasetsRdd(boolean isAdaptive) {
    try (App app = protectedApp()) {
      SparkSession session = session(app, isAdaptive);
      Function<Dataset<Row>, List<Row>> asRdd = rows -> rows.javaRDD().collect();
      assertEquals(EACH_ID_ONCE, losingAMapHalfway(app, session, Query.TIMESTAMP.text, asRdd));
      BadBlocks.assertSays(app.log.doubts().toString(), "the mix is harmless");
      BadBlocks.assertSays(
          assertThrows(
                  SparkException.class,
                  () -> losingAMapHalfway(app, session, Query.UUID.text, asRdd))
              .getMessage(),
          "uuid(");
    }
  }

  @Test
  void withoutThePluginThoseJobsReturnWrongRows() {
    try (App app = new App(Saboteur.in(stock()))) {
      SparkSession session = session(app, true);
      for (Query query : Query.values()) {
        if (query.culprit != null) {
          List<String> rows = losingAMapHalfway(app, session, query.text);
          assertNotEquals(
              IDS + " " + IDS, rows.size() + " " + new HashSet<>(rows).size(), query::name);
        }
      }
    }
  }

  /** The loss takes one of a stage's two attempts, so the rollback must take none. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void stagesThatWriteShufflesAreRolledBack(boolean isAdaptive) {
    SparkConf conf = App.withPlugin(stock()).set("spark.stage.maxConsecutiveAttempts", "2");
    try (App app = new App(Saboteur.in(conf))) {
      SparkSession session = session(app, isAdaptive);
      for (Query query : Arrays.asList(Query.UDF_KEY, Query.RANDOM_KEY, Query.TWO_CONSUMERS)) {
        app.log.clear();
        String again = "SELECT id, count(*) AS n FROM (" + query.text + ") GROUP BY id % 900, id";
        String counted = "SELECT concat(id, IF(n = 1, '', ' again')) FROM (" + again + ")";
        assertEquals(EACH_ID_ONCE, losingAMapHalfway(app, session, counted), query::name);
        BadBlocks.assertSays(
            app.log.doubts().toString(), "Cure: computing again all that was made");
      }
    }
  }

  @Test
  void jobThatNeverConvergesFailsWithThatReason() {
    SparkConf conf = App.withPlugin(stock()).set("spark.stage.maxConsecutiveAttempts", "99");
    try (App app = new App(Saboteur.in(conf))) {
      JavaRDD<String> ids = byRandomKeys(app);
      int shuffleId = Shuffle.latest(app, 4).id;
      JavaRDD<String> losing =
          ids.coalesce(2)
              .mapPartitionsWithIndex(
                  (index, rows) -> {
                    // The first task of each attempt succeeds, and the second finds a map lost.
                    List<String> all = new ArrayList<>();
                    rows.forEachRemaining(all::add);
                    if (index == 0) {
                      Saboteur.loseMap(shuffleId, 0);
                    }
                    return all.iterator();
                  },
                  true);
      BadBlocks.assertSays(
          assertThrows(SparkException.class, Rows.shuffledAgain(losing)::count).getMessage(),
          "does not converge");
    }
  }

  @Test
  void rerunForABadBlockIsHeldToTheSameRuleAndLeavesNoTrace() {
    try (App app = protectedApp()) {
      JavaRDD<String> ids = byRandomKeys(app);
      FileFault.flip(Shuffle.latest(app, 4), 0, 2);
      BadBlocks.assertSays(
          assertThrows(SparkException.class, ids::count).getMessage(), "shuffle-seal had map 0");
      assertEquals(EACH_ID_ONCE, Rows.sorted(ids));

      Shuffle shuffle = Shuffle.latest(app, 4);
      FileFault.flip(shuffle, 1, 2);
      assertEquals(EACH_ID_ONCE, Rows.sorted(Rows.shuffledAgain(ids)));

      // Another order alone is no difference, so a shuffle of unordered rows is healed.
      JavaRDD<String> plain = Rows.shuffledAgain(unordered(app).map(String::valueOf));
      plain.count();
      Shuffle ofPlain = Shuffle.latest(app, 3);
      FileFault.flip(ofPlain, 0, 2);
      BadBlocks.assertHealed(app, EACH_ID_ONCE, () -> Rows.sorted(plain), ofPlain);
    }
  }

  @Test
  void resultsOfEarlierJobsCountWhereOneActionMakesThem() {
    try (App app = protectedApp()) {
      JavaRDD<String> ids = byRandomKeys(app);
      int shuffleId = Shuffle.latest(app, 4).id;
      java.util.Iterator<String> rows = ids.toLocalIterator();
      rows.next();
      Saboteur.loseMap(shuffleId, 0);
      assertThrows(SparkException.class, () -> rows.forEachRemaining(row -> {}));

      JavaRDD<String> cached = byRandomKeys(app).cache();
      int cachedShuffle = Shuffle.latest(app, 4).id;
      cached.take(1);
      Saboteur.loseMap(cachedShuffle, 0);
      BadBlocks.assertSays(
          assertThrows(SparkException.class, cached::count).getMessage(), "has cached partitions");
    }
  }

  /** No running job needs the second shuffle when the first one's map is rerun. */
  @Test
  void shuffleThatAnEarlierJobHasMadeIsRolledBackToo() {
    try (App app = protectedApp()) {
      JavaRDD<String> ids = byRandomKeys(app);
      int first = Shuffle.latest(app, 4).id;
      JavaRDD<String> again = Rows.shuffledAgain(ids);
      again.count();
      int second = Shuffle.latest(app, 3).id;
      Saboteur.loseMap(first, 0);
      ids.count();
      Saboteur.loseMap(second, 0);
      assertEquals(EACH_ID_ONCE, Rows.sorted(again));
    }
  }

  @ParameterizedTest
  @CsvSource({"fail, true", "warn, false"})
  void failStopsEvenAHarmlessMixAndWarnNone(String recovery, boolean fails) {
    try (App app = new App(Saboteur.in(App.withPlugin(stock()).set(App.RECOVERY, recovery)))) {
      SparkSession session = session(app, true);
      if (fails) {
        assertThrows(
            SparkException.class, () -> losingAMapHalfway(app, session, Query.TIMESTAMP.text));
      } else {
        assertNotEquals(EACH_ID_ONCE, losingAMapHalfway(app, session, Query.UDF_KEY.text));
      }
      assertEquals(1, app.log.doubts().size());
    }
  }

  @Test
  void generatedJobsNeverReturnWrongRowsAndHealthyOnesFinish() {
    try (App app = protectedApp()) {
      LossyJobs jobs = new LossyJobs(app);
      IntStream.range(0, 30).forEach(jobs::check);
      assertTrue(
          jobs.count("healthy, right") > 0 && jobs.count("not repeatable, right") > 0,
          jobs::toString);
    }
  }

  private static List<String> losingAMapHalfway(App app, SparkSession session, String query) {
    return losingAMapHalfway(app, session, query, Dataset::collectAsList);
  }

  /** The first column of each row. Map 0 goes as the third reader of the first shuffle starts. */
  private static List<String> losingAMapHalfway(
      App app, SparkSession session, String query, Function<Dataset<Row>, List<Row>> action) {
    int shuffleId = app.spark.sc().newShuffleId() + 1;
    Set<Integer> seenStages = new HashSet<>();
    Saboteur.before(
        task -> {
          boolean isWritten =
              App.activeTracker().containsShuffle(shuffleId)
                  && App.activeTracker().getNumAvailableOutputs(shuffleId) == 4;
          if (isWritten && task.partitionId() == 0) {
            seenStages.add(task.stageId());
          }
          return seenStages.contains(task.stageId()) && task.partitionId() == 2;
        },
        () -> Saboteur.loseMap(shuffleId, 0));
    return action.apply(session.sql(query)).stream()
        .map(row -> String.valueOf(row.get(0)))
        .sorted()
        .collect(toList());
  }

  private static SparkSession session(App app, boolean isAdaptive) {
    SparkSession session =
        SparkSession.builder().config("spark.sql.adaptive.enabled", isAdaptive).getOrCreate();
    UDF0<Long> noise = () -> (long) new Random().nextInt(1 << 30);
    UDF1<Long, Long> twice = id -> 2 * id;
    session.udf().register("drawn", noise, DataTypes.LongType);
    session.udf().register("twice", twice, DataTypes.LongType);
    session
        .udf()
        .register("now_ish", functions.udf(noise, DataTypes.LongType).asNondeterministic());
    session.range(0, IDS, 1, 4).createOrReplaceTempView("ids");
    session
        .createDataset(unordered(app).rdd(), Encoders.LONG())
        .selectExpr("value AS id")
        .createOrReplaceTempView("unordered");
    return session;
  }

  private static JavaRDD<Long> unordered(App app) {
    return LossyJobs.unorderedIds(app, IDS, 4);
  }

  /** Its maps have run. */
  private static JavaRDD<String> byRandomKeys(App app) {
    JavaRDD<String> ids =
        unordered(app)
            .mapToPair(id -> new Tuple2<>(new Random().nextInt(99), String.valueOf(id)))
            .partitionBy(new HashPartitioner(4))
            .values();
    ids.count();
    return ids;
  }
}
