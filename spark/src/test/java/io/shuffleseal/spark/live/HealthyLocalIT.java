package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.internal.status.Internals;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.shuffle.ShuffleHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import scala.Tuple2;

/** No false alarm on unusual but healthy shuffles. Each case is a new context in the same JVM. */
class HealthyLocalIT {
  @ParameterizedTest
  @CsvSource({
    "BypassMergeSortShuffleHandle, 200, false, crc32",
    "SerializedShuffleHandle,      0,   true,  Adler32",
    "BaseShuffleHandle,            0,   false, CRC32C"
  })
  void everyWriterAndAlgorithm(String handle, int bypassUpTo, boolean kryo, String algorithm) {
    SparkConf conf =
        App.withPlugin(App.local())
            .set(App.ALGORITHM, algorithm)
            .set("spark.shuffle.sort.bypassMergeThreshold", String.valueOf(bypassUpTo));
    if (kryo) {
      conf.set("spark.serializer", KryoSerializer.class.getName());
    }
    try (App app = new App(conf)) {
      for (List<Integer> rows : Arrays.asList(Arrays.<Integer>asList(), Arrays.asList(7, 8))) {
        for (int partitions : new int[] {1, 10}) {
          JavaPairRDD<Integer, Integer> shuffled =
              app.spark
                  .parallelize(rows, 4)
                  .mapToPair(row -> new Tuple2<>(row, row))
                  .partitionBy(new HashPartitioner(partitions));
          assertEquals(rows, shuffled.values().collect());
          ShuffleHandle chosen = Shuffle.dependencyOf(shuffled).shuffleHandle();
          assertEquals(handle, chosen.getClass().getSimpleName());
        }
      }
      assertEquals(16, App.metric("stamped"));
      assertEquals(Collections.nCopies(4, "balanced"), app.takeAccounts());
      Repairs.assertHealthy(app, new RddJob(6, 20, 600));
      Repairs.assertRepaired(app, new RddJob(6, 20, 600), Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT);
    }
  }

  @Test
  void allBlocksHuge() {
    SparkConf conf = App.withPlugin(App.local()).set("spark.shuffle.accurateBlockThreshold", "1");
    try (App app = new App(conf)) {
      Job.Staged staged = RddJob.HIGHLY_COMPRESSED.stage(app);
      for (MapStatus status : staged.shuffle.statuses()) {
        assertEquals(0L, Internals.get(status, "avgSize"));
      }
      assertEquals(RddJob.HIGHLY_COMPRESSED.expectedRows(), staged.rows());
      Repairs.assertNoAlarm(app);
      Repairs.assertRepaired(
          app, RddJob.HIGHLY_COMPRESSED, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT);
    }
  }

  @Test
  void noMapsAtAll() {
    try (App app = new App(App.withPlugin(App.local()))) {
      JavaPairRDD<Object, Object> none = app.spark.emptyRDD().mapToPair(r -> new Tuple2<>(r, r));
      assertTrue(none.partitionBy(new HashPartitioner(3)).collect().isEmpty());
      assertFalse(app.takeAccounts().contains("unbalanced"));
      Repairs.assertNoAlarm(app);
    }
  }

  @Test
  void settingsOfOneContextServeTheNext() {
    SparkConf used;
    try (App app = new App(App.withPlugin(App.local()))) {
      Repairs.assertHealthy(app, RddJob.COMPRESSED);
      used = app.spark.getConf().remove("spark.driver.port");
    }
    try (App app = new App(used)) {
      Repairs.assertRepaired(app, RddJob.COMPRESSED, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT);
    }
    try (App app = new App(used.set(App.ENABLED, "false"))) {
      assertEquals(RddJob.COMPRESSED.expectedRows(), RddJob.COMPRESSED.stage(app).rows());
      assertEquals(0, App.metric("stamped"));
    }
  }
}
