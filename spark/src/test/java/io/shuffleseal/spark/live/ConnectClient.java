package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** Spark Connect's JVM client, in a process of its own, that runs one query in a new session. */
final class ConnectClient implements AutoCloseable {
  /** As spark/submit installs it. */
  static final String TESTS_JAR = new File("lib/shuffle-seal-spark-tests.jar").getAbsolutePath();

  private final Path rows;
  private final Path log;
  private final Process process;

  /** Uploads the artifacts to its session, and starts the query. */
  ConnectClient(int port, String query, List<String> artifacts) throws IOException {
    rows = Files.createTempFile("connect-client", ".rows");
    log = Files.createTempFile("connect-client", ".log");
    List<String> command =
        new ArrayList<>(
            Arrays.asList(
                Paths.get(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "--add-opens=java.base/java.nio=ALL-UNNAMED", // For Arrow.
                "-cp",
                String.join(File.pathSeparator, clientJar(), "jars/*", TESTS_JAR),
                ConnectClient.class.getName(),
                query,
                rows.toString()));
    command.addAll(artifacts);
    ProcessBuilder client = new ProcessBuilder(command);
    // Given to the session's builder as spark.remote, Spark 4.3 ignores it for the default port.
    client.environment().put("SPARK_REMOTE", "sc://127.0.0.1:" + port);
    process = client.redirectErrorStream(true).redirectOutput(log.toFile()).start();
  }

  /** It has shaded versions of some of the server's classes, so it must come first. */
  private static String clientJar() throws IOException {
    try (Stream<Path> jars = Files.list(Paths.get("jars", "connect-repl"))) {
      return jars.map(Path::toString)
          .filter(jar -> jar.contains("spark-connect-client-jvm"))
          .findAny()
          .get();
    }
  }

  boolean isRunning() {
    return process.isAlive();
  }

  /** Waits for the query's rows, and sorts them. */
  List<String> rows() throws IOException, InterruptedException {
    if (process.waitFor() != 0) {
      throw new AssertionError("The client failed:\n" + String.join("\n", Files.readAllLines(log)));
    }
    return Files.readAllLines(rows).stream().sorted().collect(toList());
  }

  @Override
  public void close() {
    process.destroyForcibly();
  }

  /** Arguments: a query, a file for its rows, and any artifacts. */
  public static void main(String[] args) throws IOException, ReflectiveOperationException {
    SparkSession session = SparkSession.builder().config("spark.api.mode", "connect").getOrCreate();
    for (String artifact : Arrays.asList(args).subList(2, args.length)) {
      // Spark 3.5, which the tests are compiled against, has no such method.
      SparkSession.class.getMethod("addArtifact", String.class).invoke(session, artifact);
    }
    Files.write(
        Paths.get(args[1]),
        session.sql(args[0]).collectAsList().stream()
            .map(row -> row.mkString(" "))
            .collect(toList()));
    session.stop();
  }
}
