package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;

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
    Gate lastMap = new Gate(1);
    return Query.stage(app, session(lastMap).sql(query), PARTITIONS, lastMap, beforePlanning);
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
}
