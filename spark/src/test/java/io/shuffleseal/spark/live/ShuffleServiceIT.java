package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.internal.status.Internals;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.server.TransportServer;
import org.apache.spark.network.shuffle.ExternalBlockHandler;
import org.apache.spark.network.shuffle.RemoteBlockPushResolver;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.storage.BlockManagerId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import scala.Option;
import scala.Tuple2;

/** Spark's external shuffle service, with dynamic allocation and push-based shuffle. */
class ShuffleServiceIT {
  private static TransportContext transport;
  private static TransportServer service;
  private static App app;
  private static List<String> startUpWarnings;

  @BeforeAll
  static void start() throws IOException {
    TransportConf serviceConf = new TransportConf("shuffle", MapConfigProvider.EMPTY);
    ExternalBlockHandler handler =
        new ExternalBlockHandler(serviceConf, null, new RemoteBlockPushResolver(serviceConf, null));
    transport = new TransportContext(serviceConf, handler);
    service = transport.createServer("127.0.0.1", 0, Collections.emptyList());

    SparkConf conf =
        App.withPlugin(App.cluster(1))
            .set("spark.shuffle.service.enabled", "true")
            .set("spark.shuffle.service.port", String.valueOf(service.getPort()))
            .set("spark.dynamicAllocation.enabled", "true")
            .set("spark.dynamicAllocation.initialExecutors", "1")
            .set("spark.dynamicAllocation.executorIdleTimeout", "3s")
            .set("spark.serializer", KryoSerializer.class.getName())
            .set("spark.testing", "true") // Otherwise push-based shuffle needs YARN.
            .set("spark.shuffle.push.enabled", "true")
            .set("spark.shuffle.push.minShuffleSizeToWait", "0")
            .set("spark.shuffle.push.results.timeout", "2m")
            .set("spark.shuffle.push.finalize.timeout", "2m");
    app = new App(conf);
    startUpWarnings = app.log.startingWith("WARN");
  }

  @AfterAll
  static void stop() {
    app.close();
    service.close();
    transport.close();
  }

  @Test
  void outputOutlivesItsExecutorAndIsRebuiltThroughTheService() {
    app.log.clear();
    Job.Staged healthy = RddJob.COMPRESSED.stage(app);
    Job.Staged damaged =
        Place.DRIVER_OBJECT.stage(app, RddJob.HIGHLY_COMPRESSED, Fault.STATUS_EMPTIED);
    app.awaitExecutors(0);

    assertEquals(RddJob.COMPRESSED.expectedRows(), healthy.rows());
    Repairs.assertNoAlarm(app);
    assertEquals(RddJob.HIGHLY_COMPRESSED.expectedRows(), damaged.rows());
    assertEquals(0, healthy.shuffle.rerunMaps() + damaged.shuffle.rerunMaps());
    assertTrue(app.log.incidents().get(0).contains("Cure: rebuilt"));
  }

  @Test
  void mergedBlocksAreReadWithOneWarningAndNoAlarm() {
    app.log.clear();
    List<Integer> rows = IntStream.range(0, 100).boxed().collect(toList());
    JavaPairRDD<Integer, Integer> shuffled =
        app.spark
            .parallelize(rows, 3)
            .mapToPair(row -> new Tuple2<>(row, row))
            .partitionBy(new HashPartitioner(3));
    ShuffleDependency<?, ?, ?> shuffle = Shuffle.dependencyOf(shuffled);
    BlockManagerId merger =
        BlockManagerId.apply("shuffle-push-merger", "127.0.0.1", service.getPort(), Option.empty());
    Internals.set(shuffle, "mergerLocs", Shuffle.seqOf(merger));

    assertEquals(rows, shuffled.values().collect().stream().sorted().collect(toList()));
    Object[] merged =
        app.tracker().shuffleStatuses().get(shuffle.shuffleId()).get().mergeStatuses();
    assertTrue(Arrays.stream(merged).anyMatch(Objects::nonNull), "blocks were merged");
    Repairs.assertNoAlarm(app);
    assertEquals(Arrays.asList(), app.log.startingWith("WARN"));
    assertTrue(startUpWarnings.size() == 1 && startUpWarnings.get(0).contains("push-based"));
  }
}
