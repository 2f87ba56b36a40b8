package io.shuffleseal.rig;

import io.shuffleseal.retry.Assignment;
import io.shuffleseal.retry.Coordinator;
import io.shuffleseal.rig.Cues.Point;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.rmi.RemoteException;
import java.rmi.server.UnicastRemoteObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.TaskCompletionListener;
import scala.Tuple2;

/** One shuffle of {@link Rows} through three fresh servers and a fresh coordinator. */
final class Job implements AutoCloseable {
  /** For whatever is expected to happen: long enough for a machine under any load. */
  static final Duration PATIENCE = Duration.ofMinutes(2);

  final List<ServerProcess> servers = new ArrayList<>();
  final Script script = new Script();
  final History history = new History();

  // Tests may change these before they run the job.
  final Coordinator.Builder settings = Coordinator.builder().lease(PATIENCE.multipliedBy(2));
  Duration timeout = PATIENCE;

  /** Carries a leader's advance, by its epoch, to the server: at once, unless a test delays it. */
  Network network = (epoch, advance) -> advance.send();

  interface Network {
    long carry(int epoch, Advance advance) throws IOException;
  }

  interface Advance {
    long send() throws IOException;
  }

  private final JavaSparkContext spark;
  private final Set<Safeguard> off;
  private final Cues cues = Rmi.export(Cues.class, script);
  private Driver driver;
  private volatile int shuffleId;

  Job(JavaSparkContext spark, Safeguard... off) throws IOException {
    this.spark = spark;
    this.off = Set.of(off);
    for (int i = 0; i < 3; i++) {
      servers.add(new ServerProcess(!this.off.contains(Safeguard.FENCE)));
    }
  }

  /** The server of partitions 2 and 5 in epoch 0. */
  ServerProcess victim() {
    return servers.get(2);
  }

  int shuffleId() {
    return shuffleId;
  }

  Assignment assignment() {
    return driver.assignment(shuffleId);
  }

  /** Returns what the reducers got, sorted. */
  List<String> run() throws RemoteException, TimeoutException {
    List<String> ids = servers.stream().map(ServerProcess::id).toList();
    driver =
        new Driver(spark.sc(), ids, settings, timeout, off) {
          @Override
          public long advance(int shuffleId, int epoch, String server) throws IOException {
            return network.carry(epoch, () -> super.advance(shuffleId, epoch, server));
          }
        };
    manager().attach(driver);
    spark.sc().addSparkListener(history);

    Cues stub = cues; // The closures must not capture this job.
    JavaPairRDD<Integer, String> shuffled =
        spark
            .parallelize(Collections.nCopies(Rows.MAPS, 0), Rows.MAPS)
            .flatMapToPair(unused -> map(stub))
            .partitionBy(new HashPartitioner(Rows.PARTITIONS));
    shuffleId = ((ShuffleDependency<?, ?, ?>) shuffled.rdd().dependencies().head()).shuffleId();
    List<String> rows = shuffled.mapPartitions(input -> reduce(stub, input)).collect();

    spark.sc().listenerBus().waitUntilEmpty(PATIENCE.toMillis());
    script.assertPlayed();
    return rows.stream().sorted().toList();
  }

  private static Iterator<Tuple2<Integer, String>> map(Cues cues) {
    TaskContext task = TaskContext.get();
    task.addTaskCompletionListener(
        (TaskCompletionListener) ended -> reach(cues, Point.MAP_END, ended));
    return IntStream.range(0, Rows.PER_MAP)
        .mapToObj(
            number -> {
              if (number == Rows.SECOND_HALF) {
                reach(cues, Point.MID_MAP, task);
              }
              return Rows.row(task.partitionId(), number);
            })
        .iterator();
  }

  private static Iterator<String> reduce(Cues cues, Iterator<Tuple2<Integer, String>> input) {
    TaskContext task = TaskContext.get();
    reach(cues, Point.REDUCE_START, task);
    List<String> rows = new ArrayList<>();
    while (input.hasNext()) {
      rows.add(Rows.delivered(task.partitionId(), input.next()._2()));
      if (rows.size() == 1) {
        reach(cues, Point.MID_REDUCE, task);
      }
    }
    return rows.iterator();
  }

  private static void reach(Cues cues, Point point, TaskContext task) {
    try {
      cues.reach(point, task.partitionId(), task.stageAttemptNumber());
    } catch (RemoteException e) {
      throw new UncheckedIOException(e);
    }
  }

  private RigShuffleManager manager() {
    return (RigShuffleManager) spark.env().shuffleManager();
  }

  @Override
  public void close() throws IOException {
    for (ServerProcess server : servers) {
      server.kill();
    }
    UnicastRemoteObject.unexportObject(script, true);
    if (driver != null) {
      spark.sc().removeSparkListener(history);
      manager().unregisterShuffle(shuffleId);
      manager().attach(null);
      driver.close();
    }
  }
}
