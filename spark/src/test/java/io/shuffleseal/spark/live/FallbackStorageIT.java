package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.ExecutorDecommissionInfo;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;
import org.apache.spark.storage.ShuffleDataBlockId;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.Option;

/** The blocks of a decommissioned executor, read from fallback storage. */
@Tag("slow")
class FallbackStorageIT {
  @Test
  void blocksAreProvenAndABadOneIsHealed(@TempDir Path storage) throws IOException {
    SparkConf conf =
        App.withPlugin(App.cluster(1))
            .set("spark.decommission.enabled", "true")
            .set("spark.storage.decommission.enabled", "true")
            .set("spark.storage.decommission.shuffleBlocks.enabled", "true")
            .set("spark.storage.decommission.fallbackStorage.path", storage + "/");
    try (App app = App.start(conf, 1)) {
      List<Rows> shuffles = Arrays.asList(Rows.sql(app), Rows.sql(app), Rows.sql(app));
      ((CoarseGrainedSchedulerBackend) app.spark.sc().schedulerBackend())
          .decommissionExecutor(
              "0", new ExecutorDecommissionInfo("test", Option.empty()), false, false);
      for (Rows rows : shuffles) {
        Await.until(
            "the output has moved",
            () ->
                Arrays.stream(rows.shuffle.statuses())
                    .allMatch(it -> it != null && it.location().executorId().equals("fallback")));
      }
      app.tracker().incrementEpoch();
      assertEquals(shuffles.get(0).expected, shuffles.get(0).read());
      Repairs.assertNoAlarm(app);

      for (FileFault fault : Arrays.asList(FileFault.BIT_IN_DATA, FileFault.CUT_ANYWHERE)) {
        Rows rows = shuffles.get(fault == FileFault.BIT_IN_DATA ? 1 : 2);
        String name =
            new ShuffleDataBlockId(rows.shuffle.id, rows.shuffle.statuses()[1].mapId(), 0).name();
        try (Stream<Path> files = Files.walk(storage)) {
          Path data = files.filter(file -> file.endsWith(name)).findAny().get();
          // An object store has no checksum files beside the data.
          Files.deleteIfExists(data.resolveSibling("." + name + ".crc"));
          Files.write(data, fault.damage(Files.readAllBytes(data), new SplittableRandom(1)));
        }
        app.log.clear();
        assertEquals(rows.expected, rows.read());
        assertEquals(1, rows.shuffle.rerunMaps());
        BadBlocks.assertOneIncident(app, "executor fallback", "Cure: rerunning the map");
      }
    }
  }
}
