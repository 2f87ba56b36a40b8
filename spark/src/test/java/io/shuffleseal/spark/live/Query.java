package io.shuffleseal.spark.live;

import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;
import scala.runtime.BoxedUnit;

/** Stages a query of two long columns, whose shuffle has {@value #MAPS} maps. */
final class Query {
  static final int MAPS = 6;

  private Query() {}

  /** As {@link Job#stage}. The query's last map has to wait at the gate. */
  static Job.Staged stage(
      App app, Dataset<Row> query, int partitions, Gate lastMap, Consumer<Shuffle> beforePlanning) {
    int earlierId = app.spark.sc().newShuffleId();
    Supplier<Optional<Shuffle>> found =
        () -> Shuffle.find(app, earlierId, MAPS, MAPS - 1, partitions);
    CompletableFuture<RDD<InternalRow>> planned =
        CompletableFuture.supplyAsync(() -> query.queryExecution().toRdd(), Query::inNewThread);
    Shuffle shuffle;
    try {
      Await.until(
          "all maps but the last have reported", () -> planned.isDone() || found.get().isPresent());
      shuffle = found.get().orElseThrow(() -> new AssertionError(planned.join()));
      beforePlanning.accept(shuffle);
    } finally {
      lastMap.countDown();
    }
    JavaRDD<String> lastStage =
        planned.join().toJavaRDD().map(pair -> pair.getLong(0) + " " + pair.getLong(1));
    return new Job.Staged(shuffle, lastStage, describe(query));
  }

  /** The common pool's threads would not see the classes given with --jars. */
  private static void inNewThread(Runnable work) {
    new Thread(work).start();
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
