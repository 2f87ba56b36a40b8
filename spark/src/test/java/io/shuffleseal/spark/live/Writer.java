package io.shuffleseal.spark.live;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.Partitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.serializer.KryoSerializer;
import scala.Tuple2;

/** Spark's three shuffle writers, and jobs that make it choose each. The application needs Kryo. */
public enum Writer {
  BYPASS,
  UNSAFE,
  SORT;

  private static final String SPILL_AFTER = "spark.shuffle.spill.numElementsForceSpillThreshold";
  private static final int LARGE_MAP = 30_000;

  /** Stock Spark on one core, with this codec or {@code none}, and with Kryo. */
  public static SparkConf conf(String codec) {
    return App.local()
        .setMaster("local[1]")
        .set("spark.serializer", KryoSerializer.class.getName())
        .set("spark.shuffle.compress", String.valueOf(!codec.equals("none")))
        .set("spark.io.compression.codec", codec.equals("none") ? "lz4" : codec);
  }

  /** The maps spill after so many rows. Only for local mode. */
  public Rows rows(App app, int spillAfter) {
    choose(app, spillAfter);
    return this == SORT ? Rows.combined(app) : Rows.sql(app);
  }

  public Rows rows(App app) {
    return rows(app, Integer.MAX_VALUE);
  }

  /**
   * Runs a job whose first map, just before its last row, has one of its temporary files damaged,
   * or deleted if the fault is null. Returns whether the rows are right.
   */
  public boolean survivesTemporaryFault(App app, FileFault fault, int seed) {
    choose(app, LARGE_MAP / 3);
    Gate struck = new Gate(1);
    JavaPairRDD<Long, Long> pairs =
        app.spark
            .parallelize(Arrays.asList(0L, 1L), 2)
            .flatMap(map -> LongStream.range(0, LARGE_MAP).map(n -> 2 * n + map).iterator())
            .mapToPair(
                id -> {
                  if (id == 2L * (LARGE_MAP - 1) && !struck.isOpen()) {
                    struck.countDown();
                    damageTemporaryFile(fault, seed);
                  }
                  return new Tuple2<>(id, valueOf(id));
                });
    Partitioner partitioner = new HashPartitioner(this == BYPASS ? 1 : 3);
    List<Tuple2<Long, Long>> rows =
        (this == SORT ? pairs.reduceByKey(partitioner, Long::sum) : pairs.partitionBy(partitioner))
            .collect();
    return rows.size() == 2 * LARGE_MAP
        && rows.stream().allMatch(row -> row._1() != null && valueOf(row._1()).equals(row._2()))
        && rows.stream().map(Tuple2::_1).distinct().count() == rows.size();
  }

  private static Long valueOf(long id) {
    return new SplittableRandom(id).nextLong();
  }

  private static void damageTemporaryFile(FileFault fault, int seed) throws IOException {
    File temporary =
        Shuffle.localFiles()
            .filter(file -> file.getName().startsWith("temp_shuffle") && file.length() > 0)
            .max(Comparator.comparingLong(File::lastModified))
            .get();
    if (fault == null) {
      Files.delete(temporary.toPath());
    } else {
      byte[] bytes = Files.readAllBytes(temporary.toPath());
      Files.write(temporary.toPath(), fault.damage(bytes, new SplittableRandom(seed)));
    }
  }

  private void choose(App app, int spillAfter) {
    app.spark
        .env()
        .conf()
        .set("spark.shuffle.sort.bypassMergeThreshold", this == BYPASS ? "200" : "0")
        .set(SPILL_AFTER, String.valueOf(spillAfter));
  }
}
