package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;

import java.io.File;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.types.DataTypes;
import scala.Option;

/** A shuffle of Comet's own whose files are written, so that they can be damaged. */
final class CometRows {
  private static final int IDS = 4_000;
  private static final String TABLE = new File("comet-rows").getAbsolutePath();

  static final List<String> EXPECTED =
      IntStream.range(0, IDS).mapToObj(String::valueOf).sorted().collect(toList());

  final String plan;
  final Shuffle shuffle;
  private final JavaRDD<String> lastStage;

  /** The mode is Comet's: {@code native} or {@code jvm}. The key may call {@code drawn()}. */
  CometRows(App app, String mode, int partitions, String key) {
    SparkSession session = SparkSession.builder().getOrCreate().newSession();
    session.sql("SET spark.sql.files.openCostInBytes=1g");
    session.sql("SET spark.sql.adaptive.enabled=false");
    session.sql("SET spark.comet.exec.shuffle.mode=" + mode);
    session.sql("SET spark.comet.shuffle.mode=" + mode);
    session.sql("SET spark.comet.shuffle.revertRedundantColumnar.enabled=false");
    UDF0<Long> drawn = () -> new Random().nextLong();
    session.udf().register("drawn", drawn, DataTypes.LongType);
    if (!new File(TABLE).exists()) {
      session.range(0, IDS, 1, 4).write().parquet(TABLE);
    }
    Dataset<Row> rows =
        session.sql(
            String.format(
                "SELECT /*+ REPARTITION(%s, k) */ id, %s AS k FROM parquet.`%s`",
                partitions, key, TABLE));
    // Through an execution, as a user's query goes, so that the plugin sees the plan.
    SQLExecution.withNewExecutionId(
        rows.queryExecution(), Option.empty(), () -> rows.queryExecution().toRdd().count());
    plan = rows.queryExecution().executedPlan().toString();
    lastStage = rows.queryExecution().toRdd().toJavaRDD().map(row -> "" + row.getLong(0));
    shuffle = Shuffle.latest(app, partitions);
  }

  List<String> read() {
    return Rows.sorted(lastStage);
  }
}
