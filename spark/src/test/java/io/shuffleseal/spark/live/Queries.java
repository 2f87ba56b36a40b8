package io.shuffleseal.spark.live;

import java.io.File;
import java.util.Arrays;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.sql.types.DataTypes;

/**
 * Runs seeded queries whose rows are repeatable, so that no alarm of the ledger's can be right.
 * Each part has the columns {@code k} and {@code v}. Tasks fail, straggle, and lose shuffle files.
 */
public final class Queries {
  private static final String[] JOINS = {"INNER", "LEFT", "RIGHT", "FULL"};
  private static final String[] HINTS = {"MERGE(b)", "SHUFFLE_HASH(b)", "BROADCAST(b)", "MERGE(a)"};

  private final App app;
  private final SparkSession session;
  private final Map<String, Integer> endings = new TreeMap<>();
  private SplittableRandom random;
  private int views;

  public Queries(App app) {
    this.app = app;
    this.session = SparkSession.builder().getOrCreate().newSession();
    UDF2<Long, Integer, Long> mishap = Queries::mishap;
    session.udf().register("mishap", mishap, DataTypes.LongType);
  }

  /** Returns its value, but now and then troubles the first attempt of a task. */
  private static Long mishap(Long value, Integer seed) {
    TaskContext task = TaskContext.get();
    boolean isFirst = task != null && task.attemptNumber() == 0 && task.stageAttemptNumber() == 0;
    if (!isFirst || value == null || Math.floorMod(value * 31 + seed, 97) != 0) {
      return value;
    }
    switch (seed % 6) {
      case 0:
        throw new IllegalStateException("as planned");
      case 1:
        // Spark takes the next failed fetch for the loss of all this executor's output.
        if (System.getProperties().putIfAbsent("lost " + seed, "") == null) {
          loseIndexFiles();
        }
        return value;
      default:
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(seed % 6 == 2 ? 100 : 0));
        return value;
    }
  }

  /** Those of one map in five. */
  private static void loseIndexFiles() {
    for (File folder :
        SparkEnv.get().blockManager().diskBlockManager().localDirs()[0].listFiles()) {
      File[] indexes = folder.listFiles((parent, name) -> name.matches(".*[13]_0\\.index"));
      Arrays.stream(indexes).forEach(File::delete);
    }
  }

  /** Fails on any alarm. */
  public void run(int seed) {
    random = new SplittableRandom(seed);
    set("adaptive.enabled", random.nextInt(3) > 0);
    set("shuffle.partitions", 2 + random.nextInt(6));
    set("autoBroadcastJoinThreshold", -1);
    set("adaptive.autoBroadcastJoinThreshold", random.nextBoolean() ? "-1" : "4k");
    set("adaptive.advisoryPartitionSizeInBytes", random.nextBoolean() ? "1k" : "64m");
    set("adaptive.skewJoin.skewedPartitionThresholdInBytes", "1k");
    set("adaptive.skewJoin.skewedPartitionFactor", 1);
    String query = part(2 + random.nextInt(2)) + (random.nextInt(4) == 0 ? " ORDER BY v" : "");
    try {
      session.sql(query).collectAsList();
    } catch (Exception e) {
      // Scala throws this checked exception without declaring it.
      if (!(e instanceof SparkException) || !app.log.doubts().isEmpty()) {
        throw new AssertionError("seed " + seed + ": " + query, e);
      }
      count("queries that Spark gave up");
    } finally {
      session.catalog().clearCache();
    }
    if (!app.log.doubts().isEmpty() || !app.log.incidents().isEmpty()) {
      throw new AssertionError("seed " + seed + ": " + query + app.log.startingWith("WARN"));
    }
    count("queries");
    app.takeAccounts().forEach(this::count);
  }

  private void set(String key, Object value) {
    session.sql("SET spark.sql." + key + "=" + value);
  }

  private String part(int depth) {
    if (depth == 0) {
      String key = pick("id", "id % 13", "IF(id % 4 = 0, id, 7)", "IF(id % 9 = 0, NULL, id % 50)");
      return String.format(
          "SELECT %s AS k, id AS v FROM range(0, %s, 1, %s)",
          key, pick("0", "40", "600", "600", "600", "900"), 1 + random.nextInt(4));
    }
    String a = "(" + part(depth - 1) + ")";
    if (random.nextInt(4) == 0) {
      a = "(SELECT k, mishap(v, " + random.nextInt(1 << 20) + ") AS v FROM " + a + ")";
    }
    String b = random.nextInt(4) == 0 ? a : "(" + part(random.nextInt(depth)) + ")";
    switch (random.nextInt(12)) {
      case 0:
      case 1:
      case 2:
        // One row for each key on the right, so that the result stays small.
        return String.format(
            "SELECT /*+ %s */ coalesce(a.k, b.k) AS k, coalesce(a.v, 0) + coalesce(b.v, 0) AS v"
                + " FROM %s a %s JOIN (SELECT k, max(v) AS v FROM %s GROUP BY k) b ON a.k = b.k",
            pick(HINTS), a, pick(JOINS), b);
      case 3:
        return String.format(
            "SELECT a.* FROM %s a LEFT %s JOIN %s b ON a.k = b.v", a, pick("SEMI", "ANTI"), b);
      case 4:
        return "SELECT k % 17 AS k, "
            + pick("sum(v)", "count(DISTINCT v)")
            + " AS v FROM "
            + a
            + " GROUP BY 1";
      case 5:
        return "SELECT k, rank() OVER (PARTITION BY k ORDER BY v) + v AS v FROM " + a;
      case 6:
        return "SELECT * FROM (SELECT * FROM " + a + " ORDER BY v, k LIMIT 30)";
      case 7:
        return "SELECT * FROM ("
            + a
            + " "
            + pick("UNION ALL", "UNION", "EXCEPT", "INTERSECT")
            + " "
            + b
            + ")";
      case 8:
        return "SELECT * FROM " + a + " WHERE v <= (SELECT coalesce(max(v), 500) FROM " + b + ")";
      case 9:
        return "SELECT /*+ "
            + pick("REPARTITION(3, k)", "REBALANCE(k)", "REPARTITION_BY_RANGE(3, v)")
            + " */ * FROM "
            + a;
      case 10:
        return "SELECT a.k, a.v + b.id AS v FROM "
            + a
            + " a "
            + pick("JOIN range(0, 40, 1, 2) b ON a.k = b.id", "CROSS JOIN range(0, 2, 1, 2) b");
      default:
        String view = "cached" + views++;
        session.sql(a).cache().createOrReplaceTempView(view);
        return "SELECT * FROM " + view;
    }
  }

  private String pick(String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private void count(String ending) {
    endings.merge(ending, 1, Integer::sum);
  }

  /** Of the accounts in which no reader stopped early. Some of those had no reader for a block. */
  public double decidedShare() {
    double accounts =
        endings.entrySet().stream()
            .filter(it -> !it.getKey().startsWith("queries") && !it.getKey().contains("stopped"))
            .mapToInt(Map.Entry::getValue)
            .sum();
    return endings.getOrDefault("balanced", 0) / accounts;
  }

  @Override
  public String toString() {
    return String.format(
        "%s; %.1f%% decided; %s tasks failed", endings, 100 * decidedShare(), app.failedTasks());
  }
}
