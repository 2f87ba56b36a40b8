package io.shuffleseal.rig;

import io.shuffleseal.Algorithm;
import io.shuffleseal.spark.MapStatusSealer;
import java.time.Duration;
import java.util.Set;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.shuffle.BaseShuffleHandle;

/**
 * What Spark sends to each task. It names no servers: they change with the epoch, and it cannot.
 */
final class Handle<K, V, C> extends BaseShuffleHandle<K, V, C> {
  private static final long serialVersionUID = 1L;

  final DriverApi driver;
  final Duration timeout;
  final Set<Safeguard> off;

  Handle(
      int shuffleId,
      ShuffleDependency<K, V, C> dependency,
      DriverApi driver,
      Duration timeout,
      Set<Safeguard> off) {
    super(shuffleId, dependency);
    this.driver = driver;
    this.timeout = timeout;
    this.off = off;
  }

  int partitions() {
    return dependency().partitioner().numPartitions();
  }

  MapStatusSealer sealer() {
    return new MapStatusSealer(shuffleId(), partitions(), Algorithm.CRC32);
  }
}
