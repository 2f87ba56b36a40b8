package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.DiskBlockManager;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Delta and Iceberg write right tables while a map's file is emptied in each of their shuffles. */
@Tag("lakehouse")
class LakehouseIT {
  private static final long ROWS = 2_000;
  private static App app;
  private static SparkSession session;

  /** Before a reader starts, empties the first map's file of each shuffle that is still whole. */
  public static final class Vandal implements SparkPlugin {
    static final String ARMED = "vandal.since";

    @Override
    public DriverPlugin driverPlugin() {
      return null;
    }

    @Override
    public ExecutorPlugin executorPlugin() {
      return new ExecutorPlugin() {
        private final Set<String> struck = new HashSet<>();

        @Override
        public synchronized void onTaskStart() {
          String since = TaskContext.get().getLocalProperty(ARMED);
          DiskBlockManager disks = SparkEnv.get().blockManager().diskBlockManager();
          Stream.of(disks.localDirs())
              .flatMap(Shuffle::filesBelow)
              .filter(file -> since != null && file.getName().matches("shuffle_\\d+_\\d+_0\\.data"))
              .filter(
                  file ->
                      file.length() > 0 && Integer.parseInt(idOf(file)) > Integer.parseInt(since))
              .filter(file -> struck.add(idOf(file)))
              .forEach(Vandal::empty);
        }
      };
    }

    private static String idOf(File data) {
      return data.getName().split("_", -1)[1];
    }

    private static void empty(File data) {
      try {
        Files.write(data.toPath(), new byte[0]);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static void start(SparkConf conf, int executors) throws IOException {
    String folder = Files.createTempDirectory("lakehouse").toAbsolutePath().toString();
    conf.set("spark.plugins", conf.get("spark.plugins", "") + "," + Vandal.class.getName())
        .set("spark.sql.warehouse.dir", folder + "/delta")
        .set("spark.sql.shuffle.partitions", "3")
        .set("spark.sql.autoBroadcastJoinThreshold", "-1")
        .set("spark.databricks.delta.snapshotPartitions", "1")
        .set("spark.databricks.delta.optimizeWrite.enabled", "true")
        .set("spark.databricks.delta.optimizeWrite.maxShufflePartitions", "16")
        .set("spark.databricks.delta.optimize.repartition.enabled", "true")
        .set(
            "spark.sql.extensions",
            "io.delta.sql.DeltaSparkSessionExtension,"
                + "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
        .set("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
        .set("spark.sql.catalog.ice", "org.apache.iceberg.spark.SparkCatalog")
        .set("spark.sql.catalog.ice.type", "hadoop")
        .set("spark.sql.catalog.ice.warehouse", folder + "/ice");
    app = App.start(conf, executors);
    session = SparkSession.builder().getOrCreate();
  }

  @AfterEach
  void stop() {
    app.close();
  }

  @Test
  void withoutThePluginAnOptimizedWriteCommitsTooFewRows() throws IOException {
    start(App.local().setMaster("local[1]"), 0);
    create("orders", "delta");
    assertTrue(Integer.parseInt(summary("orders").split(" ", -1)[0]) < ROWS);
  }

  @Test
  void optimizedWriteIsHealedOnACluster() throws IOException {
    start(App.withPlugin(App.cluster(1)), 1);
    create("orders", "delta");
    assertRight("orders", ROWS, 0);
  }

  @Test
  void everyKindOfWriteIsHealed() throws IOException {
    start(App.withPlugin(App.local().setMaster("local[1]")), 0);
    for (String table : Arrays.asList("orders", "ice.db.orders")) {
      boolean isDelta = table.equals("orders");
      create(table, isDelta ? "delta" : "iceberg");
      assertRight(table, ROWS, 0);
      // Half of the source's rows match, and the others are new.
      damaging(
          String.format(
              "MERGE INTO %s t USING (SELECT id, id %% 3 AS day, 1L AS amount FROM range(%s, %s, 1, 2)) s"
                  + " ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
              table, ROWS - 500, ROWS + 500));
      assertRight(table, ROWS + 500, 1_000);
      damaging("UPDATE " + table + " SET amount = amount + 2 WHERE id % 5 = 0");
      assertRight(table, ROWS + 500, 2_000);
      session.sql("INSERT INTO " + table + " VALUES (-3, 0, 0), (-2, 1, 0), (-1, 2, 0)");
      damaging(
          isDelta
              ? "OPTIMIZE orders"
              : "CALL ice.system.rewrite_data_files(table => 'db.orders', strategy => 'sort',"
                  + " sort_order => 'id', options => map('rewrite-all', 'true',"
                  + " 'max-concurrent-file-group-rewrites', '1'))");
      assertRight(table, ROWS + 503, 2_000);
    }
  }

  private static void create(String table, String format) {
    damaging(
        String.format(
            "CREATE TABLE %s USING %s PARTITIONED BY (day)"
                + " AS SELECT id, id %% 3 AS day, 0L AS amount FROM range(0, %s, 1, 4)",
            table, format, ROWS));
  }

  private static void damaging(String statement) {
    app.log.clear();
    app.spark.setLocalProperty(Vandal.ARMED, String.valueOf(app.spark.sc().newShuffleId()));
    try {
      session.sql(statement).collectAsList();
    } finally {
      app.spark.setLocalProperty(Vandal.ARMED, null);
    }
  }

  private static void assertRight(String table, long rows, long amount) {
    assertFalse(app.log.badBlocks().isEmpty(), "the statement has met no damage");
    assertEquals(rows + " " + rows + " " + amount, summary(table));
  }

  /** The rows, the distinct ids and the sum of the amounts, counted here without a shuffle. */
  private static String summary(String table) {
    List<Row> rows = session.sql("SELECT id, amount FROM " + table).collectAsList();
    return rows.size()
        + " "
        + rows.stream().map(row -> row.getLong(0)).distinct().count()
        + " "
        + rows.stream().mapToLong(row -> row.getLong(1)).sum();
  }
}
