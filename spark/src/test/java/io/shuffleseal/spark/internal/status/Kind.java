package io.shuffleseal.spark.internal.status;

import java.util.SplittableRandom;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.storage.BlockManagerId;
import scala.Option;

/** Spark's two kinds of status, made by Spark's own code whatever the number of partitions. */
public enum Kind {
  COMPRESSED,
  HIGHLY_COMPRESSED;

  /** Past the default of spark.shuffle.accurateBlockThreshold. */
  public static final long HUGE = 200L << 20;

  /** An unstamped status, on one of 100 executors. */
  public MapStatus of(long mapId, long... lengths) {
    long executor = Math.floorMod(mapId, 100L);
    return at(
        BlockManagerId.apply("" + executor, "host-" + executor, 7337, Option.empty()),
        mapId,
        lengths);
  }

  public MapStatus at(BlockManagerId location, long mapId, long... lengths) {
    return layout().create(location, lengths, mapId, 0);
  }

  StatusLayout layout() {
    return this == COMPRESSED ? CompressedLayout.INSTANCE : HighlyCompressedLayout.INSTANCE;
  }

  /** Random lengths, of which about the given share is not 0. */
  public static long[] lengths(SplittableRandom random, int partitions, double nonEmpty) {
    long[] lengths = new long[partitions];
    for (int partition = 0; partition < partitions; partition++) {
      lengths[partition] = random.nextDouble() < nonEmpty ? 1 + random.nextInt(100_000) : 0;
    }
    return lengths;
  }
}
