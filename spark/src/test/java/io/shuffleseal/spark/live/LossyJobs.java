package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;

import java.io.File;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import scala.Tuple2;

/**
 * Seeded jobs that are not repeatable, and that lose maps and whole executors at random points. The
 * oracle is each job's own invariant: every id comes out once, and so does every value of a column
 * that must be unique. The application needs a {@link Saboteur}.
 */
public final class LossyJobs {
  private static final int IDS = 600;
  private static final int MAPS = 3;

  /** What a step does to the rows, each of which has the columns {@code id} and {@code u}. */
  private enum Step {
    PLAIN_KEY(true),
    TIMESTAMP(true),
    SUM_OF_DOUBLES(true),
    FIRST(true),
    COLLECT_LIST(true),
    RANDOM_FILTER(true),
    SAMPLE(true),
    RANDOM_KEY(false),
    UDF_KEY(false),
    RANDOM_ORDER(false),
    ROUND_ROBIN(false),
    POSITIONAL_ID(false),
    UUID(false),
    ROW_NUMBER(false),
    LIMIT(false);

    /** Whether a job of such steps must finish, whatever it loses. */
    final boolean isHealthy;

    Step(boolean isHealthy) {
      this.isHealthy = isHealthy;
    }
  }

  private final App app;
  private final SparkSession session;
  private final Map<String, Integer> endings = new TreeMap<>();
  private SplittableRandom random;
  private StringJoiner story;
  private boolean isHealthy;

  /** How many rows must come out, or -1 if some are dropped at random. */
  private int expectedRows;

  public LossyJobs(App app) {
    this.app = app;
    session = SparkSession.builder().getOrCreate().newSession();
    UDF0<Long> noise = () -> java.util.concurrent.ThreadLocalRandom.current().nextLong(1L << 40);
    // Spark takes the first to be repeatable, as it does any function that does not say otherwise.
    session.udf().register("drawn", noise, DataTypes.LongType);
    session
        .udf()
        .register("now_ish", functions.udf(noise, DataTypes.LongType).asNondeterministic());
  }

  /** Returns how the job has ended: "right", "wrong", "stopped" by the plugin, or by "Spark". */
  public String run(int seed) {
    random = new SplittableRandom(seed);
    story = new StringJoiner(", ", "seed " + seed + ": ", "");
    isHealthy = true;
    expectedRows = IDS;
    app.log.clear();
    boolean isHealthyKind = random.nextInt(5) < 2;
    Supplier<List<String[]>> job = random.nextInt(4) == 0 ? rdd(isHealthyKind) : sql(isHealthyKind);
    loseOutputs();
    String ending;
    try {
      ending = isRight(job.get()) ? "right" : "wrong";
    } catch (Exception e) {
      ending = endingOf(e);
    } finally {
      Saboteur.rest();
    }
    endings.merge((isHealthy ? "healthy, " : "not repeatable, ") + ending, 1, Integer::sum);
    return ending;
  }

  /** Fails on wrong rows, and if the plugin stops a healthy job. */
  public void check(int seed) {
    String ending = run(seed);
    boolean isFalseAlarm =
        ending.equals("stopped") || app.log.doubts().toString().contains("were written and");
    if (ending.equals("wrong")
        || (isHealthy && isFalseAlarm)
        || !app.log.startingWith("ERROR").isEmpty()) {
      throw new AssertionError(
          ending
              + " after "
              + story
              + ": "
              + app.log.startingWith("WARN")
              + app.log.startingWith("ERROR"));
    }
  }

  public int count(String ending) {
    return endings.getOrDefault(ending, 0);
  }

  @Override
  public String toString() {
    return endings.toString();
  }

  private String endingOf(Exception failure) {
    StringBuilder messages = new StringBuilder();
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      messages.append(cause.getMessage());
    }
    if (messages.toString().contains("Cure: none; a job that reads this fails")) {
      return "stopped";
    }
    if (messages.toString().matches("(?si).*(indeterminate|rollback|maximum allowable).*")) {
      return "Spark";
    }
    throw new AssertionError(story.toString(), failure);
  }

  private boolean isRight(List<String[]> rows) {
    return (expectedRows < 0 || rows.size() == expectedRows)
        && rows.stream().map(row -> row[0]).distinct().count() == rows.size()
        && rows.stream().map(row -> row[1]).distinct().count() == rows.size();
  }

  /** One map, or a third of all of them, as a lost executor takes from each shuffle. */
  private void loseOutputs() {
    int firstShuffle = app.spark.sc().newShuffleId() - 8;
    int first = MAPS + random.nextInt(14);
    int second = random.nextBoolean() ? -1 : first + 2 + random.nextInt(10);
    SplittableRandom victims = random.split();
    story.add("losses before tasks " + first + " and " + second);
    Saboteur.beforeEach(
        task -> task == first || task == second,
        () -> {
          boolean isExecutor = victims.nextBoolean();
          int map = victims.nextInt(MAPS);
          int end = app.spark.sc().newShuffleId();
          for (int shuffle = firstShuffle; shuffle < end; shuffle++) {
            Saboteur.loseMap(shuffle, isExecutor || victims.nextBoolean() ? map : MAPS + 1);
          }
        });
  }

  private Supplier<List<String[]>> sql(boolean isHealthyKind) {
    set("adaptive.enabled", random.nextBoolean());
    set("adaptive.coalescePartitions.enabled", false);
    set("shuffle.partitions", 4);
    // From 4.3, Spark's own check of reruns is on, and would often come first.
    boolean sparksCheck = random.nextInt(4) == 0;
    set("shuffle.orderIndependentChecksum.enabled", sparksCheck);
    set("shuffle.orderIndependentChecksum.enableFullRetryOnMismatch", sparksCheck);
    Dataset<Row> rows =
        session
            .createDataset(unorderedIds(app, IDS, MAPS).rdd(), Encoders.LONG())
            .selectExpr("value AS id", "string(value) AS u");
    for (int steps = 1 + random.nextInt(3); steps > 0; steps--) {
      Step step = Step.values()[random.nextInt(isHealthyKind ? 7 : Step.values().length)];
      story.add(step.name());
      isHealthy &= step.isHealthy;
      rows = apply(step, rows);
    }
    Dataset<Row> result = rows;
    boolean isWritten = random.nextInt(3) == 0;
    story.add(isWritten ? "written" : "collected");
    return () -> {
      Dataset<Row> out = result;
      if (isWritten) {
        String table = new File("lossy-table").getAbsolutePath();
        result.write().mode("overwrite").parquet(table);
        Saboteur.rest();
        out = session.read().parquet(table);
      }
      return out.collectAsList().stream()
          .map(row -> new String[] {"" + row.<Long>getAs("id"), row.getAs("u")})
          .collect(toList());
    };
  }

  private Dataset<Row> apply(Step step, Dataset<Row> rows) {
    // Spark drops a repartition that another follows at once, but not across this filter.
    Dataset<Row> in = rows.where("spark_partition_id() >= 0 OR id < 0");
    switch (step) {
      case TIMESTAMP:
        return byId(rows.withColumn("at", functions.expr("now_ish()")));
      case SUM_OF_DOUBLES:
        return aggregated(rows, "sum(1e0 / (id + part + 1)) AS x");
      case FIRST:
        return aggregated(rows, "first(part) AS x");
      case COLLECT_LIST:
        return aggregated(rows, "size(collect_list(part)) AS x");
      case RANDOM_FILTER:
        expectedRows = -1;
        return byId(rows.where("rand() < 0.8"));
      case SAMPLE:
        expectedRows = -1;
        return byId(rows.sample(0.8));
      case RANDOM_KEY:
        return in.repartition(4, functions.rand());
      case UDF_KEY:
        return in.repartition(4, functions.expr("drawn() + id"));
      case RANDOM_ORDER:
        return in.orderBy(functions.rand());
      case ROUND_ROBIN:
        return in.withColumn("at", functions.expr("now_ish()")).repartition(4);
      case POSITIONAL_ID:
        return byId(in.withColumn("u", functions.expr("string(monotonically_increasing_id())")));
      case UUID:
        return byId(in.withColumn("u", functions.expr("uuid()")));
      case ROW_NUMBER:
        String number = "row_number() OVER (PARTITION BY id % 5 ORDER BY id % 2)";
        return byId(in.withColumn("u", functions.expr("concat(id % 5, ' ', " + number + ")")));
      case LIMIT:
        expectedRows = expectedRows < 0 ? -1 : expectedRows - 100;
        return expectedRows < 0 ? byId(in) : byId(in.limit(expectedRows));
      default:
        return byId(rows);
    }
  }

  private static Dataset<Row> byId(Dataset<Row> rows) {
    return rows.repartition(4, functions.col("id"));
  }

  /** Each id has two rows here, and one again afterwards. */
  private static Dataset<Row> aggregated(Dataset<Row> rows, String aggregate) {
    return rows.selectExpr("id", "u", "explode(array(1, 2)) AS part")
        .groupBy("id", "u")
        .agg(functions.expr(aggregate));
  }

  private Supplier<List<String[]>> rdd(boolean isHealthyKind) {
    JavaPairRDD<Long, Long> rows =
        unorderedIds(app, IDS, MAPS).mapToPair(id -> new Tuple2<>(id, id));
    for (int steps = 1 + random.nextInt(3); steps > 0; steps--) {
      int step = random.nextInt(isHealthyKind ? 3 : 7);
      story.add("RDD step " + step);
      isHealthy &= step < 3;
      rows = apply(step, rows);
    }
    JavaRDD<String[]> result = rows.map(row -> new String[] {"" + row._1(), "" + row._2()});
    return result::collect;
  }

  private static JavaPairRDD<Long, Long> apply(int step, JavaPairRDD<Long, Long> rows) {
    JavaPairRDD<Long, Long> fresh = rows.mapToPair(row -> row);
    switch (step) {
      case 0:
        return fresh.partitionBy(new HashPartitioner(4));
      case 1:
        return fresh.reduceByKey(Long::sum, 4);
      case 2:
        return rows.groupBy(row -> row._1() % 11, 4).flatMapToPair(group -> group._2().iterator());
      case 3:
        return rows.repartition(4);
      case 4:
        return rows.keyBy(row -> new Random().nextInt(99))
            .partitionBy(new HashPartitioner(4))
            .mapToPair(Tuple2::_2);
      case 5:
        return rows.keys().zipWithUniqueId().partitionBy(new HashPartitioner(4));
      default:
        JavaPairRDD<Long, Tuple2<Long, Boolean>> drawn =
            fresh
                .mapValues(value -> new Tuple2<>(value, new Random().nextBoolean()))
                .partitionBy(new HashPartitioner(2));
        return side(drawn, true).union(side(drawn, false));
    }
  }

  private static JavaPairRDD<Long, Long> side(
      JavaPairRDD<Long, Tuple2<Long, Boolean>> drawn, boolean side) {
    return drawn
        .filter(row -> row._2()._2() == side)
        .mapToPair(row -> new Tuple2<>(row._1(), row._2()._1()))
        .partitionBy(new HashPartitioner(side ? 2 : 3));
  }

  /** The same ids in any order, as a database without ORDER BY gives them. */
  static JavaRDD<Long> unorderedIds(App app, int count, int maps) {
    return app.spark
        .parallelize(LongStream.range(0, count).boxed().collect(toList()), maps)
        .mapPartitions(
            ids -> {
              List<Long> all = new ArrayList<>();
              ids.forEachRemaining(all::add);
              Collections.shuffle(all);
              return all.iterator();
            });
  }

  private void set(String key, Object value) {
    story.add(key + "=" + value);
    session.sql("SET spark.sql." + key + "=" + value);
  }
}
