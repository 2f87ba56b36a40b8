package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;
import org.apache.spark.sql.types.DataTypes;
import scala.runtime.BoxedUnit;

/**
 * Queries over the ids below 600, in 6 maps, that each make AQE read the shuffle in another way.
 * The column {@code even} spreads them over 20 keys. In the column {@code skewed} all have one key
 * but for id 150 of map 1, which is thus alone in its partition.
 */
public enum SqlJob implements Job {
  COALESCED(
      "SELECT even, sum(id) FROM ids GROUP BY even",
      "AQEShuffleRead coalesced",
      20,
      key -> key + " " + IntStream.range(0, 600).filter(id -> id % 20 == key).sum()),
  LOCAL_READER(
      "SELECT ids.id, keys.id FROM ids JOIN range(0, 20, 1, 1) keys ON even = keys.id",
      "AQEShuffleRead local",
      600,
      id -> id + " " + id % 20),
  SKEW_JOIN(
      "SELECT ids.id, keys.id FROM ids JOIN range(0, 3, 2, 1) keys ON skewed = keys.id",
      "skew=true",
      600,
      id -> id + " " + (id == 150 ? 2 : 0)),
  REBALANCE(
      "SELECT /*+ REBALANCE(skewed) */ id, skewed FROM ids",
      "AQEShuffleRead coalesced and skewed",
      600,
      id -> id + " " + (id == 150 ? 2 : 0));

  public static final int MAPS = 6;
  private static final int PARTITIONS = 8;

  /** What the final plan shows when AQE has read the shuffle in this job's way. */
  public final String planFeature;

  private final String query;
  private final int rows;

  @SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
  private final IntFunction<String> row;

  SqlJob(String query, String planFeature, int rows, IntFunction<String> row) {
    this.query = query;
    this.planFeature = planFeature;
    this.rows = rows;
    this.row = row;
  }

  @Override
  public List<String> expectedRows() {
    return IntStream.range(0, rows).mapToObj(row).sorted().collect(toList());
  }

  @Override
  public Staged stage(App app, Consumer<Shuffle> beforePlanning) {
    int earlierId = app.spark.sc().newShuffleId();
    Gate lastMap = new Gate(1);
    Dataset<Row> result = session(lastMap).sql(query);
    CompletableFuture<RDD<InternalRow>> planned =
        CompletableFuture.supplyAsync(() -> result.queryExecution().toRdd(), SqlJob::inNewThread);
    Shuffle shuffle;
    try {
      Await.until(
          "all maps but the last have reported",
          () -> planned.isDone() || find(app, earlierId).isPresent());
      shuffle = find(app, earlierId).orElseThrow(() -> new AssertionError(planned.join()));
      beforePlanning.accept(shuffle);
    } finally {
      lastMap.countDown();
    }
    JavaRDD<String> lastStage =
        planned.join().toJavaRDD().map(pair -> pair.getLong(0) + " " + pair.getLong(1));
    return new Staged(shuffle, lastStage, describe(result));
  }

  private static Optional<Shuffle> find(App app, int earlierId) {
    return Shuffle.find(app, earlierId, MAPS, MAPS - 1, PARTITIONS);
  }

  /** The common pool's threads would not see the classes given with --jars. */
  private static void inNewThread(Runnable work) {
    new Thread(work).start();
  }

  private SparkSession session(Gate lastMap) {
    boolean splits = this == SKEW_JOIN || this == REBALANCE;
    SparkSession session =
        SparkSession.builder()
            .config("spark.sql.shuffle.partitions", PARTITIONS)
            .config("spark.sql.autoBroadcastJoinThreshold", "-1")
            .config(
                "spark.sql.adaptive.autoBroadcastJoinThreshold", this == LOCAL_READER ? "1k" : "-1")
            .config("spark.sql.adaptive.advisoryPartitionSizeInBytes", splits ? "1k" : "64m")
            .config("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "1k")
            .getOrCreate();
    UDF1<Long, Boolean> admit =
        id -> {
          if (id == 599) {
            lastMap.await();
          }
          return true;
        };
    session.udf().register("admit", admit, DataTypes.BooleanType);
    session.sql(
        "CREATE OR REPLACE TEMPORARY VIEW ids AS SELECT id, id % 20 AS even,"
            + " IF(id = 150, 2L, 0L) AS skewed FROM range(0, 600, 1, 6) WHERE admit(id)");
    return session;
  }

  private static String describe(Dataset<Row> result) {
    SparkPlan plan =
        ((AdaptiveSparkPlanExec) result.queryExecution().executedPlan()).executedPlan();
    StringBuilder text =
        new StringBuilder(plan.treeString().replaceAll("(#|plan_id=|\\*\\()\\d+", ""));
    appendSizes(plan, text);
    return text.toString();
  }

  private static void appendSizes(SparkPlan plan, StringBuilder text) {
    plan.foreach(
        node -> {
          if (node instanceof ShuffleQueryStageExec) {
            long[] sizes = ((ShuffleQueryStageExec) node).mapStats().get().bytesByPartitionId();
            text.append("sizes ").append(Arrays.toString(sizes)).append('\n');
          } else if (node instanceof QueryStageExec) {
            appendSizes(((QueryStageExec) node).plan(), text);
          }
          return BoxedUnit.UNIT;
        });
  }
}
