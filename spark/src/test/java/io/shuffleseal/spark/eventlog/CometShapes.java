package io.shuffleseal.spark.eventlog;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** As {@link SqlShapes}, over Parquet files and without a UDF, so that Comet runs all of it. */
final class CometShapes {
  private CometShapes() {}

  static void runAll(SparkSession spark) throws IOException {
    String table = new File("ids").getAbsolutePath();
    spark.range(0, 8000, 1, 4).selectExpr("id % 100 k", "id v").write().parquet(table);
    // So that each file gets a map of its own.
    spark.conf().set("spark.sql.files.openCostInBytes", "1g");
    spark.read().parquet(table).createOrReplaceTempView("t");
    String dealt = "(SELECT /*+ REPARTITION(4, k) */ * FROM t)";

    run(spark, "limit", "SELECT * FROM " + dealt + " LIMIT 10");
    run(spark, "inner limit", "SELECT sum(v) FROM (SELECT * FROM " + dealt + " LIMIT 10)");
    run(spark, "sort", "SELECT * FROM " + dealt + " ORDER BY v");
    run(spark, "self-join", "SELECT * FROM t a JOIN t b ON a.v = b.v");
    run(spark, "join that stops", "SELECT * FROM (SELECT * FROM t WHERE v = 7) a JOIN t USING (v)");
    run(
        spark,
        "from rows",
        "SELECT /*+ REPARTITION(4) */ java_method('java.lang.Math', 'abs', v) FROM t");
    again(spark, "plain", "SELECT * FROM " + dealt);
    again(spark, "groups", "SELECT k, sum(v) FROM t GROUP BY k");
  }

  private static Dataset<Row> run(SparkSession spark, String name, String text) {
    spark.sparkContext().setJobDescription(name);
    Dataset<Row> rows = spark.sql(text);
    rows.collectAsList();
    return rows;
  }

  private static void again(SparkSession spark, String name, String text) throws IOException {
    Dataset<Row> rows = run(spark, name, text);
    Files.write(Mishap.newest("data"), new byte[0]);
    spark.sparkContext().setJobDescription("lossy " + name);
    rows.collectAsList();
  }
}
