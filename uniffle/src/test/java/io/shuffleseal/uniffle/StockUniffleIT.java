package io.shuffleseal.uniffle;

import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.Await;
import io.shuffleseal.uniffle.cluster.Cluster;
import io.shuffleseal.uniffle.cluster.Connections;
import io.shuffleseal.uniffle.cluster.PushFault;
import io.shuffleseal.uniffle.cluster.Strikes;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.shuffle.RssShuffleHandle;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import scala.Tuple2;

/**
 * What each fault does to Uniffle's own shuffle manager. The same outcomes on the stand-in and on
 * an installation are the evidence that the stand-in is faithful.
 */
class StockUniffleIT {
  private static final int ROWS = 48_000;
  private static final int MAPS = 4;
  private static final int PARTITIONS = 6;
  private static final int SERVERS = 3;

  // Neither message names the server.
  private static final String SEND_FAILED = "RssSendFailedException: Fail to send the block";
  private static final String FETCH_FAILED = "Get shuffle result is failed";

  private static Cluster cluster;
  private static App app;

  @BeforeAll
  static void start() {
    cluster = Cluster.start(SERVERS);
    app =
        App.start(
            cluster
                .configure(App.cluster(2))
                .set("spark.shuffle.manager", "org.apache.spark.shuffle.RssShuffleManager")
                // Another try would meet the same fault, after the same wait.
                .set("spark.task.maxFailures", "1"),
            2);
  }

  @AfterEach
  void reset() {
    app.failedTasksOnceIdle();
    cluster.reset(app);
  }

  @AfterAll
  static void stop() {
    try {
      if (app != null) {
        app.close();
      }
    } finally {
      if (cluster != null) {
        cluster.close();
      }
    }
  }

  @Test
  void aHealthyJobGetsEveryRowThroughEveryServer() {
    Shuffle shuffle = new Shuffle();

    assertEquals(allRows(), shuffle.read());
    for (int server = 0; server < SERVERS; server++) {
      assertEquals(MAPS * PARTITIONS / SERVERS, shuffle.blockIds(server).size());
    }
  }

  @Test
  void unregisteringFreesThatShuffleAlone() {
    Shuffle kept = new Shuffle().written();
    Shuffle freed = new Shuffle().written();
    assertTrue(IntStream.range(0, SERVERS).allMatch(freed::isOn));

    app.spark.env().shuffleManager().unregisterShuffle(freed.handle.getShuffleId());

    Await.until("it is freed", () -> IntStream.range(0, SERVERS).noneMatch(freed::isOn));
    assertEquals(allRows(), kept.read());
  }

  @Test
  void aDeadServerIsStillAssigned() {
    cluster.kill(0);

    assertFails("UNAVAILABLE", Shuffle::new);
  }

  @Test
  void aKillBeforeTheWriteFailsTheJob() {
    Shuffle shuffle = new Shuffle();
    cluster.kill(0);

    assertFails(SEND_FAILED, shuffle::read);
  }

  @Test
  void aKillBeforeTheReadFailsTheJob() {
    Shuffle shuffle = new Shuffle().written();
    cluster.kill(1);

    assertFails(FETCH_FAILED, shuffle::read);
  }

  @Test
  void aRestartBeforeTheWriteFailsTheJob() {
    Shuffle shuffle = new Shuffle();
    restart(2);

    assertFails(SEND_FAILED, shuffle::read);
  }

  @Test
  void aRestartBeforeTheReadFailsTheJobWhileTheServerKnowsNoShuffleOfTheApplication() {
    Shuffle shuffle = new Shuffle().written();
    restart(0);

    assertFalse(shuffle.isOn(0));
    assertFails(FETCH_FAILED, shuffle::read);
  }

  @Test
  void aRestartBeforeTheReadLosesRowsSilentlyOnceAnotherShuffleIsRegistered() {
    Shuffle shuffle = new Shuffle().written();
    restart(0);
    assertEquals(allRows(), new Shuffle().read());

    assertEquals(ROWS - ROWS / SERVERS, shuffle.read().size());
  }

  @Test
  void aPauseBeforeTheWriteFailsTheJob() {
    Shuffle shuffle = new Shuffle();
    cluster.pause(1);

    assertFails(SEND_FAILED, shuffle::read);
  }

  @Test
  void aPauseBeforeTheReadFailsTheJobAndLosesNoData() {
    Shuffle shuffle = new Shuffle().written();
    cluster.pause(2);
    assertFails(FETCH_FAILED, shuffle::read);

    cluster.resume(2);
    assertEquals(allRows(), shuffle.read());
  }

  @Test
  void aLostPushFailsTheRead() {
    String victim = cluster.id(1);
    Strikes strikes = PushFault.LOST.once(app, push -> push.serverId.equals(victim));
    Shuffle shuffle = new Shuffle();

    assertFails("Blocks read inconsistent", shuffle::read);
    assertEquals(1, strikes.count());
    assertEquals((MAPS - 1) * PARTITIONS / SERVERS, shuffle.blockIds(1).size());
  }

  @Test
  void pushesThatAreStoredTwiceAreReadOnce() {
    Strikes strikes = PushFault.STORED_TWICE.always(app, push -> push.blockIds.containsKey(0));
    Shuffle shuffle = new Shuffle();

    assertEquals(allRows(), shuffle.read());
    assertEquals(MAPS, strikes.count());
    List<Long> stored =
        IntStream.range(0, SERVERS)
            .boxed()
            .flatMap(i -> shuffle.blockIds(i).stream())
            .collect(toList());
    assertEquals(MAPS * PARTITIONS, new HashSet<>(stored).size());
    assertEquals(MAPS * PARTITIONS + MAPS * PARTITIONS / SERVERS, stored.size());
  }

  @Test
  void aLostReportLosesRowsSilently() {
    Strikes strikes = PushFault.REPORT_LOST.once(app, push -> true);

    assertEquals(ROWS - ROWS / MAPS / SERVERS, new Shuffle().read().size());
    assertEquals(1, strikes.count());
  }

  @Test
  void aResetEndsEveryFault() {
    Strikes strikes = PushFault.LOST.always(app, push -> true);
    cluster.kill(0);
    cluster.pause(1);

    cluster.reset(app);

    assertEquals(allRows(), new Shuffle().read());
    assertEquals(0, strikes.count());
  }

  /** A heartbeat may have been refused meanwhile, and then gRPC would not try again at once. */
  private static void restart(int server) {
    cluster.restart(server);
    Connections.drop(app);
  }

  private static void assertFails(String expected, Executable job) {
    StringWriter trace = new StringWriter();
    assertThrows(Exception.class, job).printStackTrace(new PrintWriter(trace));
    assertTrue(trace.toString().contains(expected), trace::toString);
  }

  private static List<Integer> allRows() {
    return IntStream.range(0, ROWS).boxed().collect(toList());
  }

  /** A registered shuffle, in which each map has as many rows for each partition. */
  private static final class Shuffle {
    final JavaPairRDD<Integer, Integer> rows =
        app.spark
            .parallelize(allRows(), MAPS)
            .mapToPair(row -> new Tuple2<>(row, row))
            .partitionBy(new HashPartitioner(PARTITIONS));
    final RssShuffleHandle<?, ?, ?> handle =
        (RssShuffleHandle<?, ?, ?>)
            ((ShuffleDependency<?, ?, ?>) rows.rdd().dependencies().head()).shuffleHandle();

    Shuffle written() {
      assertEquals(ROWS, rows.count());
      return this;
    }

    List<Integer> read() {
      List<Integer> values = new ArrayList<>(rows.values().collect());
      Collections.sort(values);
      return values;
    }

    List<Long> blockIds(int server) {
      return cluster.blockIds(server, handle.getAppId(), handle.getShuffleId(), PARTITIONS);
    }

    boolean isOn(int server) {
      return cluster.holds(server, handle.getAppId(), handle.getShuffleId(), PARTITIONS);
    }
  }
}
