package io.shuffleseal.spark.bench;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.CometJob;
import io.shuffleseal.spark.live.Shuffle;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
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
import scala.Option;
import scala.Tuple2;
import scala.Tuple3;

/**
 * The CPU time that the plugin adds to jobs that only shuffle. Stock Spark and the plugin take
 * turns in one JVM, and each figure is the median of the ratios within a turn. The time is that of
 * all Java threads, the driver's and Netty's too, and of the garbage collector. Under Comet, whose
 * threads are not Java's, it is that of the whole process, less the compiler's.
 */
public final class CpuBenchmark {
  private static final int WARM_UP_TURNS = 3;

  /** Eight columns that do not compress, beside the id. */
  private static final String WIDE =
      IntStream.range(0, 8)
          .mapToObj(n -> "xxhash64(id, " + n + ") AS c" + n)
          .collect(Collectors.joining(", ", "id, ", ""));

  private static final String NARROW = "id, id * 31";

  /** By thread id. A thread that has ended keeps its last reading. */
  private static final Map<Long, Long> THREAD_NANOS = new HashMap<>();

  private enum Mode {
    STOCK,
    /** Statuses and blocks, with {@code audit=off}. */
    BLOCKS,
    DEFAULTS
  }

  private final Map<String, Consumer<App>> jobs = new LinkedHashMap<>();
  private final boolean isComet;

  private CpuBenchmark(boolean isComet) {
    this.isComet = isComet;
    for (boolean isRemote : new boolean[] {false, true}) {
      String route = isRemote ? ", remote" : ", local";
      jobs.put("blocks of 100 B" + route, app -> byKey(app, NARROW, 80_000, 50, 400, isRemote));
      jobs.put("blocks of 100 KB" + route, app -> byKey(app, WIDE, 2_200_000, 8, 200, isRemote));
      jobs.put("blocks of 10 MB" + route, app -> byKey(app, WIDE, 2_200_000, 4, 4, isRemote));
    }
    if (!isComet) {
      jobs.put("short tasks, narrow rows", app -> byKey(app, NARROW, 6_000_000, 12, 8, false));
      jobs.put("round robin", app -> count(query(NARROW, 2_000_000, 4).repartition(8)));
      jobs.put("RDD of longs", app -> pairs(app, 2_000_000, 8).count());
      jobs.put("RDD of objects", app -> objects(app).count());
      jobs.put("cartesian", app -> pairs(app, 3_000, 2).cartesian(pairs(app, 20, 2)).count());
      jobs.put("coalesce", app -> pairs(app, 12_000, 3_000).coalesce(1).count());
    }
  }

  /**
   * Takes the number of turns, then "spark" or "comet", and then perhaps a pattern of job names.
   */
  public static void main(String[] arguments) {
    CpuBenchmark benchmark = new CpuBenchmark(arguments[1].equals("comet"));
    benchmark.jobs.keySet().removeIf(job -> arguments.length > 2 && !job.matches(arguments[2]));
    benchmark.run(Integer.parseInt(arguments[0]));
  }

  private void run(int turns) {
    Map<String, double[]> millis = new HashMap<>();
    Map<String, Long> bytes = new HashMap<>();
    List<Mode> modes = Arrays.asList(Mode.values());
    for (int turn = -WARM_UP_TURNS; turn < turns; turn++) {
      Collections.rotate(modes, 1);
      for (Mode mode : modes) {
        try (App app = new App(conf(mode))) {
          count(query(NARROW, 100, 2).repartition(2));
          for (Map.Entry<String, Consumer<App>> job : jobs.entrySet()) {

            System.gc();
            double before = cpuMillis();
            job.getValue().accept(app);
            double spent = cpuMillis() - before;
            millis
                    .computeIfAbsent(job.getKey() + mode, any -> new double[turns])[
                    Math.max(0, turn)] =
                spent;
            bytes.put(job.getKey() + mode, bytesOfLatest(app));
          }
        }
      }
    }
    System.out.println(
        "job | stock | statuses and blocks | all | middle half of all | added bytes");
    for (String job : jobs.keySet()) {
      double[] stock = millis.get(job + Mode.STOCK);
      double[] all = added(millis.get(job + Mode.DEFAULTS), stock);
      System.out.printf(
          "%s | %,.0f ms | %+.1f%% | %+.1f%% | %+.1f%% to %+.1f%% | %+.2f%%%n",
          job,
          Report.median(stock),
          Report.median(added(millis.get(job + Mode.BLOCKS), stock)),
          Report.median(all),
          all[turns / 4],
          all[turns - 1 - turns / 4],
          100.0 * bytes.get(job + Mode.DEFAULTS) / bytes.get(job + Mode.STOCK) - 100);
    }
  }

  /** In percent, and sorted. */
  private static double[] added(double[] ours, double[] stock) {
    return IntStream.range(0, ours.length)
        .mapToDouble(turn -> 100 * ours[turn] / stock[turn] - 100)
        .sorted()
        .toArray();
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
      App.withPlugin(conf).set(App.AUDIT, mode == Mode.BLOCKS ? "off" : "count");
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
  private void byKey(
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
    result.count();
  }

  private static void count(Dataset<Row> rows) {
    rows.queryExecution().toRdd().count();
  }

  private static JavaPairRDD<Long, Long> pairs(App app, int rows, int partitions) {
    return ids(app, rows)
        .mapToPair(id -> new Tuple2<>(id, id * 31))
        .partitionBy(new HashPartitioner(partitions));
  }

  private static JavaPairRDD<String, Tuple3<Long, String, Double>> objects(App app) {
    return ids(app, 1_000_000)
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
    String prefix = "shuffle_" + Shuffle.latest(app, 0).id + "_";
    return Shuffle.localFiles()
        .filter(file -> file.getName().startsWith(prefix) && file.getName().endsWith(".data"))
        .mapToLong(File::length)
        .sum();
  }

  private double cpuMillis() {
    if (isComet) {
      return ((com.sun.management.OperatingSystemMXBean)
                      ManagementFactory.getOperatingSystemMXBean())
                  .getProcessCpuTime()
              / 1e6
          - ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
    }
    java.lang.management.ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    for (long thread : threads.getAllThreadIds()) {
      THREAD_NANOS.merge(thread, threads.getThreadCpuTime(thread), Math::max);
    }
    long collecting =
        ManagementFactory.getGarbageCollectorMXBeans().stream()
            .mapToLong(java.lang.management.GarbageCollectorMXBean::getCollectionTime)
            .sum();
    return THREAD_NANOS.values().stream().mapToLong(Long::longValue).sum() / 1e6 + collecting;
  }
}
