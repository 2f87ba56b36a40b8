package io.shuffleseal.spark.eventlog;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.SecondHost;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/** Has Spark write the event logs and map outputs that the command's tests read. */
public final class EventLogs {
  private interface Jobs {
    void run(SparkSession spark) throws IOException;
  }

  private EventLogs() {}

  /** Takes the folder of the tests' data, and then the names of what to write. */
  public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
    Path data = Paths.get(arguments[0]);
    Path logs = data.resolve("event-logs");
    for (String name : Arrays.asList(arguments).subList(1, arguments.length)) {
      SparkConf conf = conf(name);
      if (name.equals("containers")) {
        Containers.writeEach(log(conf, EventLogs::plain), logs.resolve(name));
      } else if (name.equals("map-outputs")) {
        mapOutputs(conf, data.resolve(name));
      } else {
        Path file =
            logs.resolve(name + "-" + org.apache.spark.package$.MODULE$.SPARK_VERSION() + ".zstd");
        Containers.writeSmall(run(name, conf), file);
      }
    }
  }

  private static List<String> run(String name, SparkConf conf) throws IOException {
    switch (name) {
      case "shapes":
        return log(
            conf,
            spark -> {
              new RddShapes(new JavaSparkContext(spark.sparkContext())).runAll();
              new SqlShapes(spark).runAll();
            });
      case "dropped":
        conf.set("spark.scheduler.listenerbus.eventqueue.eventLog.capacity", "2");
        return log(
            conf.setMaster("local[4]"),
            spark -> new RddShapes(new JavaSparkContext(spark.sparkContext())).burst());
      case "plugin":
        return log(App.withPlugin(conf).set(App.RECOVERY, "warn"), EventLogs::plain);
      case "comet":
        conf.set("spark.plugins", "org.apache.spark.CometPlugin")
            .set(
                "spark.shuffle.manager",
                "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager")
            .set("spark.memory.offHeap.enabled", "true")
            .set("spark.memory.offHeap.size", "512m");
        return log(conf, CometShapes::runAll);
      case "speculation":
        return speculation(conf);
      default:
        throw new IllegalArgumentException("no such log: " + name);
    }
  }

  private static void plain(SparkSession spark) {
    new RddShapes(new JavaSparkContext(spark.sparkContext())).plain();
    new SqlShapes(spark).plain();
  }

  private static List<String> speculation(SparkConf conf) throws IOException {
    conf.setMaster("local-cluster[1,1,1024]")
        .set("spark.executor.cores", "1")
        .set("spark.speculation", "true")
        .set("spark.speculation.quantile", "0.5")
        .set("spark.speculation.efficiency.enabled", "false");
    try (App app = App.start(conf, 1)) {
      Process second = SecondHost.startExecutor(app, 1);
      try {
        app.awaitExecutors(2);
        new RddShapes(app.spark).speculation();
        app.failedTasksOnceIdle();
      } finally {
        second.destroyForcibly();
      }
    }
    return scrubbed(conf);
  }

  /** One map's files for each checksum, in the subfolders that Spark chose. */
  private static void mapOutputs(SparkConf conf, Path folder) throws IOException {
    for (String algorithm : Arrays.asList("ADLER32", "CRC32", "CRC32C")) {
      log(
          conf.set("spark.shuffle.checksum.algorithm", algorithm),
          spark -> {
            spark
                .sql(
                    "SELECT /*+ REPARTITION(5, k) */ * FROM (SELECT id % 4 k FROM range(0, 40, 1, 1))")
                .collectAsList();
            for (String suffix : Arrays.asList("index", "data", "checksum." + algorithm)) {
              Path file = Mishap.newest(suffix);
              Path copy =
                  folder.resolve(algorithm).resolve(file.getParent().getParent().relativize(file));
              Files.createDirectories(copy.getParent());
              Files.copy(file, copy, StandardCopyOption.REPLACE_EXISTING);
            }
          });
    }
  }

  private static SparkConf conf(String name) throws IOException {
    return new SparkConf()
        .setAppName(name)
        .setMaster("local[1,4]")
        // Java's serializer would notice an empty file.
        .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
        .set("spark.eventLog.enabled", "true")
        .set("spark.eventLog.compress", "false")
        .set("spark.eventLog.rolling.enabled", "false")
        .set(
            "spark.eventLog.dir",
            Files.createDirectory(Paths.get("logs-" + name)).toAbsolutePath().toString())
        .set("spark.sql.shuffle.partitions", "4")
        .set("spark.sql.autoBroadcastJoinThreshold", "-1");
  }

  private static List<String> log(SparkConf conf, Jobs jobs) throws IOException {
    try (SparkSession spark = SparkSession.builder().config(conf).getOrCreate()) {
      jobs.run(spark);
    }
    return scrubbed(conf);
  }

  /** The log, without what tells of this machine. SPARK_USER names the user. */
  private static List<String> scrubbed(SparkConf conf) throws IOException {
    File log =
        new File(conf.get("spark.eventLog.dir"))
            .listFiles((folder, name) -> !name.startsWith("."))[0];
    ObjectMapper json = new ObjectMapper();
    List<String> lines = new ArrayList<>();
    for (String line : Files.readAllLines(log.toPath())) {
      if (line.startsWith("{\"Event\":\"SparkListenerEnvironmentUpdate\"")) {
        ObjectNode event = (ObjectNode) json.readTree(line);
        for (String section :
            Arrays.asList(
                "JVM Information", "Hadoop Properties", "System Properties", "Classpath Entries")) {
          event.putObject(section);
        }
        line = event.toString();
      }
      // Plans abbreviate a long path, and so keep only its start.
      String home = new File("").getAbsolutePath();
      lines.add(
          line.replace(home, "/data")
              .replaceAll("file:/(?!/*data)[^\"\\]]*\\.\\.\\.", "file:/data..."));
    }
    Files.delete(log.toPath());
    return lines;
  }
}
