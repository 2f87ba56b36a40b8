package io.shuffleseal.spark.live;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import org.apache.spark.SparkConf;

/** Spark runs a speculative copy only on another host, and goes by the host's name. */
public final class SecondHost {
  private SecondHost() {}

  public static Process startExecutor(App app, int id) throws IOException {
    SparkConf conf = app.spark.getConf();
    File folder = Files.createTempDirectory("executor").toFile().getAbsoluteFile();
    ProcessBuilder executor =
        new ProcessBuilder(
            System.getenv("SPARK_HOME") + "/bin/spark-class",
            "org.apache.spark.executor.CoarseGrainedExecutorBackend",
            "--driver-url",
            "spark://CoarseGrainedScheduler@127.0.0.1:" + conf.get("spark.driver.port"),
            "--executor-id",
            String.valueOf(id),
            "--hostname",
            "localhost",
            "--bind-address",
            "127.0.0.1",
            "--cores",
            "1",
            "--app-id",
            conf.getAppId());
    String options = conf.get("spark.executor.extraJavaOptions");
    executor.environment().put("SPARK_EXECUTOR_OPTS", options);
    executor.environment().put("SPARK_EXECUTOR_MEMORY", "1g");
    executor.environment().put("SPARK_LOCAL_DIRS", folder.getPath());
    return executor
        .directory(folder)
        .redirectErrorStream(true)
        .redirectOutput(new File(folder, "out"))
        .start();
  }
}
