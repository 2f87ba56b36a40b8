package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.live.OtherPlugins.HoldLastMap;
import java.io.File;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;

/** A sum by key over Parquet files, which Comet scans, shuffles and adds up natively. */
public enum CometJob implements Job {
  COMPRESSED(32),
  HIGHLY_COMPRESSED(2100);

  private static final String TABLE = new File("comet-ids").getAbsolutePath();
  private static final int IDS = 600;

  /** Each map has 20 keys, and shares half of them with the next. */
  private static final String KEY = "id % 20 + id DIV 100 * 10";

  private final int partitions;

  CometJob(int partitions) {
    this.partitions = partitions;
  }

  /** Adds Comet to the plugins of these settings. */
  public static SparkConf withComet(SparkConf conf) {
    String plugins = "org.apache.spark.CometPlugin," + HoldLastMap.class.getName();
    return conf.set("spark.plugins", plugins + "," + conf.get("spark.plugins", ""))
        .set(
            "spark.shuffle.manager",
            "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager")
        .set("spark.memory.offHeap.enabled", "true")
        .set("spark.memory.offHeap.size", "512m");
  }

  @Override
  public boolean isHighlyCompressed() {
    return this == HIGHLY_COMPRESSED;
  }

  @Override
  public List<String> expectedRows() {
    return IntStream.range(0, 70)
        .mapToObj(
            key ->
                key
                    + " "
                    + IntStream.range(0, IDS).filter(id -> id % 20 + id / 100 * 10 == key).sum())
        .sorted()
        .collect(toList());
  }

  /** Fails if Comet has left any part of the query to Spark, as it does in silence. */
  @Override
  public Staged stage(App app, Consumer<Shuffle> beforePlanning) {
    SparkSession session =
        SparkSession.builder().config("spark.sql.shuffle.partitions", partitions).getOrCreate();
    // So that each file gets a map of its own.
    session.sql("SET spark.sql.files.openCostInBytes=1g");
    session.sql(
        String.format(
            "CREATE OR REPLACE TEMPORARY VIEW ids (id BIGINT, key BIGINT) USING parquet OPTIONS (path '%s')",
            table(session)));
    Gate lastMap = new Gate(1);
    app.spark.setLocalProperty(HoldLastMap.GATE, lastMap.name());
    Staged staged =
        Query.stage(
            app,
            session.sql("SELECT key, sum(id) FROM ids GROUP BY key"),
            partitions,
            lastMap,
            beforePlanning);
    app.spark.setLocalProperty(HoldLastMap.GATE, null);
    assertTrue(
        staged.plan.matches(
            "(?s).*CometHashAggregate.*CometExchange.*CometNativeShuffle.*CometHashAggregate.*Comet\\w*Scan.*"),
        staged.plan);
    return staged;
  }

  private static String table(SparkSession session) {
    if (!new File(TABLE).exists()) {
      session.range(0, IDS, 1, Query.MAPS).selectExpr("id", KEY + " AS key").write().parquet(TABLE);
    }
    return TABLE;
  }
}
