package io.shuffleseal.uniffle;

import static java.util.stream.Collectors.toList;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.SecondHost;
import io.shuffleseal.uniffle.cluster.Cluster;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.shuffle.RssShuffleManager;
import org.apache.uniffle.client.factory.ShuffleServerClientFactory;

/** A Spark application with two task slots, on a Uniffle cluster that scenarios can break. */
final class Bed implements AutoCloseable {
  static final String SEALED = SealedRssShuffleManager.class.getName();
  static final String STOCK = RssShuffleManager.class.getName();
  static final int SERVERS = 4;

  enum Shape {
    EXECUTORS,
    LOCAL,
    /** In local mode. Each partition is on three servers, of which a task needs two. */
    REPLICAS,
    SPECULATION
  }

  final Cluster cluster;
  final App app;
  private Process secondHost;

  Bed(Cluster cluster, String manager, Shape shape, String... settings) {
    this.cluster = cluster;
    SparkConf conf =
        cluster
            .configure(confOf(shape))
            .set("spark.shuffle.manager", manager)
            // So that a map has several blocks for each partition, and pushes as it goes.
            .set("spark.rss.writer.buffer.size", "1k")
            .set("spark.rss.writer.serializer.buffer.size", "1k")
            .set("spark.rss.writer.buffer.segment.size", "1k")
            .set("spark.rss.writer.pre.allocated.buffer.size", "64k");
    for (int i = 0; i < settings.length; i += 2) {
      conf.set(settings[i], settings[i + 1]);
    }
    app = new App(conf);
    try {
      if (shape == Shape.SPECULATION) {
        secondHost = SecondHost.startExecutor(app, 100);
      }
      app.awaitExecutors(app.spark.isLocal() ? 0 : 2);
      cluster.warmUp(app);
    } catch (IOException | AssertionError e) {
      close();
      throw new AssertionError(e);
    }
  }

  private static SparkConf confOf(Shape shape) {
    switch (shape) {
      case EXECUTORS:
        return App.cluster(2);
      case SPECULATION:
        return App.cluster(1)
            .set("spark.speculation", "true")
            .set("spark.speculation.quantile", "0.8")
            .set("spark.speculation.efficiency.enabled", "false");
      case REPLICAS:
        return confOf(Shape.LOCAL)
            .set("spark.rss.data.replica", "3")
            .set("spark.rss.data.replica.write", "2")
            .set("spark.rss.data.replica.read", "2");
      default:
        return App.local().setMaster("local[2,4]");
    }
  }

  /** Undoes every fault, and has the manager forget which servers have failed. */
  void reset() {
    app.failedTasksOnceIdle();
    cluster.reset(app);
    Object manager = app.spark.env().shuffleManager();
    for (int server = 0; server < SERVERS && manager instanceof SealedRssShuffleManager; server++) {
      ((SealedRssShuffleManager) manager).epochs.markHealthy(cluster.id(server));
    }
    app.takeAccounts();
    app.log.clear();
  }

  /** Restarts a server, which then gets another of the application's shuffles. */
  void restart(int server) {
    cluster.restart(server);
    // The driver's heartbeats may have met a closed port, and then gRPC would wait a while.
    ShuffleServerClientFactory.getInstance().cleanupCache();
    Pipeline.determinate(this).handle();
  }

  int runningTasks() {
    TaskSchedulerImpl scheduler = (TaskSchedulerImpl) app.spark.sc().taskScheduler();
    return scheduler.taskIdToTaskSetManager().size();
  }

  List<String> serverIncidents() {
    return app.log.startingWith("WARN Shuffle servers in trouble");
  }

  /** The incidents that have started a new epoch. */
  List<String> retries() {
    return serverIncidents().stream()
        .filter(line -> line.contains("Cure: computing the shuffle again"))
        .collect(toList());
  }

  @Override
  public void close() {
    try {
      // Stopping unregisters the application, and would wait for a paused server.
      IntStream.range(0, SERVERS).filter(cluster::isAlive).forEach(cluster::resume);
      app.close();
    } finally {
      if (secondHost != null) {
        secondHost.destroyForcibly();
      }
    }
  }
}
