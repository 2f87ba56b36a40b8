package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** A shuffle of 8,000 rows whose files are written, so that they can be damaged. */
public final class Rows {
  public static final int COUNT = 8_000;
  public static final int MAPS = 4;
  public static final int PARTITIONS = 8;

  /** It makes the rows hard to compress. */
  private static final long FACTOR = 1_000_000_007_654_321L;

  public static final List<String> EXPECTED =
      LongStream.range(0, COUNT).mapToObj(id -> id + " " + id * FACTOR).sorted().collect(toList());
  public final List<String> expected = EXPECTED;
  public final JavaRDD<String> lastStage;
  public final Shuffle shuffle;

  private Rows(App app, JavaRDD<String> lastStage) {
    this.lastStage = lastStage;
    lastStage.foreachPartition(unread -> {});
    this.shuffle = Shuffle.latest(app, PARTITIONS);
  }

  public static Rows sql(App app) {
    return sql(app, "true");
  }

  /** The maps evaluate the condition, which must hold, for each id. */
  public static Rows sql(App app, String condition) {
    SparkSession session =
        SparkSession.builder().config("spark.sql.adaptive.enabled", false).getOrCreate();
    String query =
        String.format(
            "SELECT /*+ REPARTITION(%s, id) */ id, id * %s FROM range(0, %s, 1, %s) WHERE %s",
            PARTITIONS, FACTOR, COUNT, MAPS, condition);
    return new Rows(
        app,
        session
            .sql(query)
            .queryExecution()
            .toRdd()
            .toJavaRDD()
            .map(row -> row.getLong(0) + " " + row.getLong(1)));
  }

  /** Objects, in the application's serializer. */
  public static Rows rdd(App app) {
    return rdd(app, pairs -> pairs.partitionBy(new HashPartitioner(PARTITIONS)));
  }

  /** Spark combines them on both sides, though no two have the same key. */
  public static Rows combined(App app) {
    return rdd(app, pairs -> pairs.reduceByKey(Long::sum, PARTITIONS));
  }

  private static Rows rdd(App app, UnaryOperator<JavaPairRDD<Long, Long>> shuffle) {
    List<Long> ids = LongStream.range(0, COUNT).boxed().collect(toList());
    JavaPairRDD<Long, Long> pairs =
        app.spark.parallelize(ids, MAPS).mapToPair(id -> new Tuple2<>(id, id * FACTOR));
    return new Rows(app, shuffle.apply(pairs).map(row -> row._1() + " " + row._2()));
  }

  public List<String> read() {
    return sorted(lastStage);
  }

  /** Through a second shuffle, so that the reading stage can be rolled back. */
  public List<String> readAndShuffleAgain() {
    return sorted(shuffledAgain(lastStage));
  }

  static JavaRDD<String> shuffledAgain(JavaRDD<String> rows) {
    return rows.mapToPair(row -> new Tuple2<>(row, 0)).partitionBy(new HashPartitioner(3)).keys();
  }

  static List<String> sorted(JavaRDD<String> rows) {
    return rows.collect().stream().sorted().collect(toList());
  }
}
