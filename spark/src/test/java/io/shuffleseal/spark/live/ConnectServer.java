package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;

/**
 * An application that serves Spark Connect on loopback, and a query for its clients. A JVM can have
 * only one: Spark keeps a reference to the first one's context.
 */
final class ConnectServer implements AutoCloseable {
  /** The query's right rows, sorted. */
  static final List<String> ROWS =
      IntStream.range(0, 600).mapToObj(String::valueOf).sorted().collect(toList());

  private static final String CONNECT = "org.apache.spark.sql.connect.";

  final App app;
  private final Ambush ambush;
  private final int port;

  ConnectServer(SparkConf conf) throws IOException, ReflectiveOperationException {
    ambush = new Ambush(Files.createTempDirectory("connect"));
    conf.set("spark.plugins", CONNECT + "SparkConnectPlugin," + conf.get("spark.plugins", ""))
        .set("spark.connect.grpc.binding.address", "127.0.0.1")
        .set("spark.connect.grpc.binding.port", "0")
        .set("spark.sql.shuffle.partitions", String.valueOf(Ambush.PARTITIONS));
    app = App.start(conf, 1);
    // Spark 4.0 derives its clients' sessions from this one.
    SparkSession.builder().getOrCreate();
    Class<?> service = Class.forName(CONNECT + "service.SparkConnectService$");
    port = (int) service.getMethod("localPort").invoke(service.getField("MODULE$").get(null));
  }

  /** The rows that a new client gets, after it has uploaded these artifacts. */
  List<String> rows(List<String> artifacts) throws IOException, InterruptedException {
    try (ConnectClient client = startQuery(artifacts)) {
      return client.rows();
    }
  }

  List<String> rowsAfter(Fault fault, List<String> artifacts)
      throws IOException, InterruptedException {
    Ambush.Armed armed = ambush.arm(app);
    try (ConnectClient client = startQuery(artifacts)) {
      armed.strike(fault, client::isRunning);
      return client.rows();
    }
  }

  private ConnectClient startQuery(List<String> artifacts) throws IOException {
    String query =
        String.format(
            "SELECT id FROM range(0, %d, 1, %d) WHERE %s DISTRIBUTE BY id",
            ROWS.size(), Ambush.MAPS, ambush.condition());
    return new ConnectClient(port, query, artifacts);
  }

  @Override
  public void close() {
    app.close();
  }
}
