package io.shuffleseal.spark.internal.ui;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shuffleseal.spark.live.Await;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The history server of the Spark under test, in a process of its own on a loopback port. */
final class HistoryServer implements AutoCloseable {
  private static final Path SPARK_HOME = Paths.get(System.getenv("SPARK_HOME"));
  private static final Pattern BOUND =
      Pattern.compile("Bound HistoryServer to 127\\.0\\.0\\.1, and started at http://.*:(\\d+)\\s");

  private final Path output;
  private final Process process;

  /** Each setting is a line of {@code spark-defaults.conf}. */
  HistoryServer(Path logs, boolean withJar, String... settings) throws IOException {
    Path folder = Files.createTempDirectory(SPARK_HOME, "history");
    List<String> conf = new ArrayList<>(Arrays.asList(settings));
    conf.add("spark.history.fs.logDirectory " + logs.toUri());
    conf.add("spark.history.ui.port 0");
    Files.write(folder.resolve("spark-defaults.conf"), conf);
    output = folder.resolve("output");

    ProcessBuilder builder =
        new ProcessBuilder(
            SPARK_HOME.resolve("bin/spark-class").toString(),
            "org.apache.spark.deploy.history.HistoryServer");
    builder.environment().put("SPARK_CONF_DIR", folder.toString());
    builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    builder.environment().put("SPARK_HISTORY_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    if (withJar) {
      // The same class loader as a jar in jars/.
      Path jar = SPARK_HOME.resolve("lib/shuffle-seal-spark.jar");
      builder.environment().put("SPARK_DIST_CLASSPATH", jar.toString());
    }
    builder.directory(folder.toFile()).redirectErrorStream(true).redirectOutput(output.toFile());
    process = builder.start();
  }

  String url() {
    Await.until("the history server is up", () -> BOUND.matcher(output()).find() || hasEnded());
    Matcher bound = BOUND.matcher(output());
    if (!bound.find()) {
      throw new AssertionError("The history server has ended: " + output());
    }
    return "http://127.0.0.1:" + bound.group(1);
  }

  /** The root of an application's UI, once the server lists it as complete. */
  String url(String appId) {
    String url = url();
    Await.until(
        "the history server lists " + appId,
        () -> {
          try {
            return Web.get(url + "/api/v1/applications?status=completed").contains(appId);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
    return url + "/history/" + appId;
  }

  private boolean hasEnded() {
    return !process.isAlive();
  }

  String output() {
    try {
      return new String(Files.readAllBytes(output), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    process.destroy();
    Await.until("the history server has ended", this::hasEnded);
  }
}
