package io.shuffleseal.spark.bench;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.CometJob;
import io.shuffleseal.spark.live.Shuffle;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnaryExecNode;
import org.apache.spark.sql.functions;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.DiskBlockManager;
import org.apache.spark.storage.ShuffleDataBlockId;
import scala.Option;
import scala.Tuple2;
import scala.Tuple3;

/**
 * One of {@link CpuBenchmark}'s applications. It runs each job that a line of its input names, and
 * answers with the job's CPU time and the size of its shuffle. The time is Linux's, for all threads
 * but the JIT compiler's: the driver's, Netty's, Comet's and the garbage collector's too.
 */
public final class CpuJobs {
  /** Eight columns that do not compress, beside the id. */
  private static final String WIDE =
      IntStream.range(0, 8)
          .mapToObj(n -> "xxhash64(id, " + n + ") AS c" + n)
          .collect(Collectors.joining(", ", "id, ", ""));

  private static final String NARROW = "id, id * 31";

  /** By thread id. */
  private static final Map<String, Long> THREAD_NANOS = new HashMap<>();

  enum Mode {
    STOCK,
    DEFAULTS
  }

  final Map<String, Function<App, RDD<?>>> jobs = new LinkedHashMap<>();
  private final boolean isComet;

  /** Held, so that Spark does not clean its shuffle away before the files are measured. */
  private RDD<?> latest;

  CpuJobs(boolean isComet) {
    this.isComet = isComet;
    for (boolean isRemote : new boolean[] {false, true}) {
      String route = isRemote ? ", remote" : ", local";
      jobs.put("blocks of 100 B" + route, app -> byKey(app, NARROW, 16_000, 32, 250, isRemote));
      jobs.put("blocks of 100 KB" + route, app -> byKey(app, WIDE, 680_000, 2, 250, isRemote));
      jobs.put("blocks of 10 MB" + route, app -> byKey(app, WIDE, 560_000, 2, 2, isRemote));
    }
    if (!isComet) {
      jobs.put("short tasks, narrow rows", app -> byKey(app, NARROW, 1_600_000, 4, 4, false));
      jobs.put(
          "round robin", app -> query(NARROW, 500_000, 4).repartition(8).queryExecution().toRdd());
      jobs.put("RDD of longs", app -> pairs(app, 1_000_000, 8).rdd());
      jobs.put("RDD of objects", app -> objects(app).rdd());
      jobs.put("cartesian", app -> pairs(app, 1_000, 2).cartesian(pairs(app, 20, 2)).rdd());
      jobs.put("coalesce", app -> pairs(app, 4_000, 1_000).coalesce(1).rdd());
    }
  }

  /** Takes the mode, and then "spark" or "comet". */
  public static void main(String[] arguments) throws IOException {
    CpuJobs all = new CpuJobs(arguments[1].equals("comet"));
    BufferedReader orders =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (App app = new App(all.conf(Mode.valueOf(arguments[0])))) {
      for (String job = orders.readLine(); job != null; job = orders.readLine()) {
        int earlierShuffle = app.spark.sc().newShuffleId();
        double before = cpuMillis();
        all.latest = all.jobs.get(job).apply(app);
        all.latest.count();
        app.drainEvents();
        double spent = cpuMillis() - before;
        long bytes = bytesOfLatest(app);
        IntStream.range(earlierShuffle + 1, app.spark.sc().newShuffleId())
            .forEach(id -> app.spark.sc().cleaner().get().doCleanupShuffle(id, true));
        System.out.println(spent + " " + bytes);
      }
    }
  }

  private SparkConf conf(Mode mode) {
    SparkConf conf =
        App.local()
            .setMaster("local[1]")
            .set("spark.serializer", KryoSerializer.class.getName())
            .set("spark.buffer.pageSize", "16m")
            .set("spark.shuffle.sort.bypassMergeThreshold", "200")
            .set("spark.shuffle.readHostLocalDisk", "false")
            .set("spark.sql.adaptive.enabled", "false")
            .set("spark.sql.files.openCostInBytes", "1g")
            .set("spark.sql.files.maxPartitionBytes", "1g")
            // Spark's own row checksum would slow the baseline, and so flatter the plugin.
            .set("spark.sql.shuffle.orderIndependentChecksum.enabled", "false")
            .set("spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch", "false");
    if (mode != Mode.STOCK) {
      App.withPlugin(conf);
    }
    return isComet ? CometJob.withComet(conf).set("spark.memory.offHeap.size", "2g") : conf;
  }

  private Dataset<Row> query(String columns, int rows, int maps) {
    SparkSession session = SparkSession.builder().getOrCreate();
    Dataset<Row> generated =
        session.range(0, rows, 1, maps).selectExpr(columns.split(", (?=id|xx)", -1));
    if (!isComet) {
      return generated;
    }
    // Comet's native shuffle needs a native scan below it.
    File table = new File("table-" + rows + "-" + maps).getAbsoluteFile();
    if (!table.exists()) {
      generated.write().option("compression", "none").parquet(table.getPath());
    }
    return session.read().schema(generated.schema()).parquet(table.getPath());
  }

  /** For a remote read, the outputs get the address of another executor at this one's port. */
  private RDD<?> byKey(
      App app, String columns, int rows, int maps, int partitions, boolean isRemote) {
    Dataset<Row> shuffled = query(columns, rows, maps).repartition(partitions, functions.col("id"));
    SparkPlan plan = shuffled.queryExecution().executedPlan();
    if (isComet && !plan.toString().contains("CometNativeShuffle")) {
      throw new AssertionError(plan.toString());
    }
    // Comet's batches are only counted, since turning them into rows is no part of a shuffle.
    while (isComet && !plan.nodeName().equals("CometExchange")) {
      plan = ((UnaryExecNode) plan).child();
    }
    RDD<?> result = isComet ? plan.executeColumnar() : plan.execute();
    result
        .toJavaRDD()
        .mapPartitions(unread -> Collections.emptyIterator())
        .collectPartitions(new int[] {0});
    Shuffle shuffle = Shuffle.latest(app, partitions);
    for (MapStatus status : isRemote ? shuffle.statuses() : new MapStatus[0]) {
      BlockManagerId own = status.location();
      BlockManagerId other = BlockManagerId.apply("other", own.host(), own.port(), Option.empty());
      app.tracker().updateMapOutput(shuffle.id, status.mapId(), other);
    }
    return result;
  }

  private static JavaPairRDD<Long, Long> pairs(App app, int rows, int partitions) {
    return ids(app, rows)
        .mapToPair(id -> new Tuple2<>(id, id * 31))
        .partitionBy(new HashPartitioner(partitions));
  }

  private static JavaPairRDD<String, Tuple3<Long, String, Double>> objects(App app) {
    return ids(app, 300_000)
        .mapToPair(id -> new Tuple2<>("key " + id, new Tuple3<>(id, "value " + id, id / 3.0)))
        .partitionBy(new HashPartitioner(8));
  }

  private static JavaRDD<Long> ids(App app, int rows) {
    return app.spark
        .parallelize(Arrays.asList(0L, 1L, 2L, 3L), 4)
        .flatMap(map -> LongStream.range(map * rows / 4, (map + 1) * rows / 4).iterator());
  }

  /** The size of the latest shuffle's data files. */
  private static long bytesOfLatest(App app) {
    Shuffle shuffle = Shuffle.latest(app, 0);
    DiskBlockManager disks = app.spark.env().blockManager().diskBlockManager();
    return Arrays.stream(shuffle.statuses())
        .mapToLong(
            map -> disks.getFile(new ShuffleDataBlockId(shuffle.id, map.mapId(), 0)).length())
        .sum();
  }

  private static double cpuMillis() throws IOException {
    for (File thread : new File("/proc/self/task").listFiles()) {
      try {
        if (!textOf(new File(thread, "comm")).matches("(?s)C[12] Compiler.*")) {
          long nanos = Long.parseLong(textOf(new File(thread, "schedstat")).split(" ", -1)[0]);
          THREAD_NANOS.put(thread.getName(), nanos);
        }
      } catch (IOException hasEnded) {
        // It keeps its last reading.
      }
    }
    return THREAD_NANOS.values().stream().mapToLong(Long::longValue).sum() / 1e6;
  }

  private static String textOf(File file) throws IOException {
    return new String(Files.readAllBytes(file.toPath()), StandardCharsets.UTF_8);
  }
}
