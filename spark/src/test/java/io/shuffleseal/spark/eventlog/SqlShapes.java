package io.shuffleseal.spark.eventlog;

import java.io.File;
import java.util.Collections;
import java.util.function.Consumer;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.function.ForeachPartitionFunction;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF3;
import org.apache.spark.sql.types.DataTypes;

/**
 * Queries whose shuffles are read in unusual ways. Each runs twice over a view {@code t} of 8,000
 * rows in four maps: as it is, and with the first map's 2,000 rows lost. The job's description is
 * the shape's name, after "lossy " the second time.
 */
final class SqlShapes {
  private static final String DEALT = "(SELECT /*+ REPARTITION(4, k) */ * FROM t)";
  private static final String OTHER = "(SELECT id AS k FROM range(0, 100, 1, 2))";

  private final SparkSession spark;

  SqlShapes(SparkSession spark) {
    this.spark = spark;
    UDF3<String, Long, Long, Boolean> mishap =
        (name, row, victim) -> Mishap.valueOf(name).at(row, victim);
    spark.udf().register("mishap", mishap, DataTypes.BooleanType);
  }

  void runAll() {
    // Or a join's other side would filter the view's rows before they are shuffled.
    set("constraintPropagation.enabled", false);
    for (boolean adaptive : new boolean[] {false, true}) {
      set("adaptive.enabled", adaptive);
      readers(adaptive ? " with AQE" : "");
    }
    adaptiveReaders();
    set("adaptive.enabled", false);
    joins();
    userCode();
    troubledTasks();
  }

  private void readers(String suffix) {
    query("plain" + suffix, "SELECT * FROM " + DEALT);
    query("limit" + suffix, "SELECT * FROM " + DEALT + " LIMIT 10");
    query("inner limit" + suffix, "SELECT sum(v) FROM (SELECT * FROM " + DEALT + " LIMIT 10)");
    query("limit of groups" + suffix, "SELECT v, count(*) FROM t GROUP BY v ORDER BY 2 LIMIT 10");
    query("sort" + suffix, "SELECT * FROM " + DEALT + " ORDER BY v");
    query("self-join" + suffix, "SELECT * FROM t a JOIN t b ON a.v = b.v");
    query("reuse" + suffix, String.join(" UNION ALL ", DEALT, DEALT, DEALT));
    query("join that stops" + suffix, "SELECT * FROM " + OTHER + " a JOIN t b ON a.k = b.v");
    query(
        "join never opened" + suffix,
        "SELECT * FROM (SELECT id FROM range(0, 100, 1, 2) WHERE id % 200 = 7) a JOIN t ON id = v");
    query(
        "subquery" + suffix,
        "SELECT * FROM range(3) WHERE id < (SELECT max(n) FROM (SELECT count(*) n FROM t GROUP BY v))");
    shape(
        "again" + suffix,
        unused -> {
          Dataset<Row> rows = dealt();
          rows.collectAsList();
          rows.collectAsList();
        });
    shape("is empty" + suffix, unused -> spark.table("t").repartition(1).isEmpty());
    shape(
        "cache" + suffix,
        unused -> {
          Dataset<Row> rows = dealt().cache();
          rows.collectAsList();
          rows.collectAsList();
          rows.unpersist(true);
        });
    shape(
        "write" + suffix,
        name ->
            dealt()
                .write()
                .partitionBy("p")
                .parquet(new File(name.replace(' ', '-')).getAbsolutePath()));
  }

  private void joins() {
    query("outer join", "SELECT * FROM t LEFT JOIN " + OTHER + " b ON v = b.k");
    query("hash join", "SELECT /*+ SHUFFLE_HASH(b) */ * FROM t JOIN " + OTHER + " b ON v = b.k");
    String broadcast = "SELECT /*+ BROADCAST(b) */ * FROM " + DEALT + " JOIN ";
    query("broadcast join", broadcast + OTHER + " b ON v = b.k");
    query("empty broadcast", broadcast + "(SELECT id FROM range(9) WHERE id % 9 = 10) b ON v = id");
    query(
        "exists",
        "SELECT /*+ BROADCAST(a) */ * FROM range(3) a LEFT SEMI JOIN (SELECT /*+ REPARTITION(1) */ * FROM t)");
  }

  private void adaptiveReaders() {
    shape("table", name -> dealt().write().saveAsTable(name.replace(' ', '_')));
    query("cross join", "SELECT count(*) FROM " + DEALT + " a CROSS JOIN range(0, 2, 1, 2) b");

    set("adaptive.advisoryPartitionSizeInBytes", "8k");
    set("adaptive.skewJoin.skewedPartitionThresholdInBytes", "8k");
    set("adaptive.skewJoin.skewedPartitionFactor", 2);
    String skewed = "SELECT * FROM (SELECT IF(v % 8 = 0, v, 7) AS k, v FROM ";
    query("skewed side", skewed + "t) JOIN " + OTHER + " USING (k)");
    query(
        "repeated side",
        skewed + "range(0, 16000, 1, 4) r(v)) JOIN (SELECT v AS k FROM t) USING (k)");
    set("adaptive.advisoryPartitionSizeInBytes", "64m");

    // Small only once it has been filtered, so the join changes after its shuffles are written.
    set("autoBroadcastJoinThreshold", "4k");
    set("adaptive.nonEmptyPartitionRatioForBroadcastJoin", 0);
    query(
        "local reader",
        "SELECT * FROM t JOIN (SELECT id FROM range(0, 8000, 1, 2) WHERE id % 100 = 7) ON id = v");
    set("autoBroadcastJoinThreshold", -1);
  }

  private void userCode() {
    shape("show", unused -> dealt().show(3));
    shape("rdd of a Dataset", unused -> dealt().javaRDD().count());
    shape("first of a Dataset's rdd", unused -> spark.table("t").repartition(1).javaRDD().first());
    ForeachPartitionFunction<Row> glance = rows -> rows.next();
    shape("foreachPartition", unused -> dealt().foreachPartition(glance));
    MapPartitionsFunction<Row, Long> head =
        rows -> Collections.singleton(rows.next().getLong(0)).iterator();
    shape("mapPartitions", unused -> dealt().mapPartitions(head, Encoders.LONG()).collectAsList());

    view("id < 6500 AND mishap('COPY', id, 6000L)");
    describe("doubled");
    dealt().collectAsList();
  }

  private void troubledTasks() {
    troubled("failed task", Mishap.FAILURE);
    troubled("killed task", Mishap.KILL);
    troubled("stage retry", Mishap.LOST_INDEX);
    try {
      troubled("cancelled", Mishap.CANCEL);
      throw new AssertionError("the job was not cancelled");
    } catch (Exception e) {
      // Scala throws this checked exception without declaring it.
      if (!(e instanceof SparkException)) {
        throw e;
      }
    }
  }

  /** The mishap strikes a reader, late in its input. */
  private void troubled(String name, Mishap mishap) {
    query(name, "SELECT mishap('" + mishap + "', v, 7001L) FROM " + DEALT);
  }

  void plain() {
    query("plain", "SELECT * FROM " + DEALT);
  }

  private Dataset<Row> dealt() {
    return spark.sql("SELECT * FROM " + DEALT);
  }

  private void query(String name, String text) {
    shape(name, unused -> spark.sql(text).collectAsList());
  }

  private void shape(String name, Consumer<String> action) {
    for (Mishap mishap : new Mishap[] {Mishap.NONE, Mishap.LOSS}) {
      String description = (mishap == Mishap.LOSS ? "lossy " : "") + name;
      view("mishap('" + mishap + "', id, 0L)");
      describe(description);
      action.accept(description);
    }
  }

  private void view(String condition) {
    describe(null);
    spark
        .sql(
            "SELECT id % 100 k, id % 8000 v, id % 2 p FROM range(0, 8000, 1, 4) WHERE " + condition)
        .createOrReplaceTempView("t");
  }

  private void describe(String description) {
    spark.sparkContext().setJobDescription(description);
  }

  private void set(String key, Object value) {
    spark.conf().set("spark.sql." + key, value.toString());
  }
}
