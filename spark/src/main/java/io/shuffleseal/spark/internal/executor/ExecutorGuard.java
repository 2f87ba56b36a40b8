package io.shuffleseal.spark.internal.executor;

import io.shuffleseal.spark.internal.config.Metrics;
import io.shuffleseal.spark.internal.config.Recovery;
import io.shuffleseal.spark.internal.config.Settings;
import io.shuffleseal.spark.internal.rpc.DriverLink;
import io.shuffleseal.spark.internal.status.ShuffleCheck;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/** Protects the writers and readers of one executor. */
public final class ExecutorGuard {
  private static final Logger LOG = LoggerFactory.getLogger(ExecutorGuard.class);

  final SparkEnv env;
  final Settings settings;
  final Metrics metrics;
  final DriverLink driver;
  final StatusCache cache;
  private final Map<Integer, ReadGuard> shuffles = new ConcurrentHashMap<>();

  public ExecutorGuard(SparkEnv env, Settings settings, Metrics metrics, DriverLink driver) {
    this.env = env;
    this.settings = settings;
    this.metrics = metrics;
    this.driver = driver;
    this.cache = StatusCache.of(env.mapOutputTracker());
    metrics.gauge("shufflesHeld", shuffles::size);
    driver.greet(env, this::readIndexFile);
  }

  public <K, V> ShuffleWriter<K, V> writer(
      ShuffleDependency<?, ?, ?> shuffle, int mapIndex, ShuffleWriter<K, V> stock) {
    return new StampingWriter<>(
        stock,
        (status, lengths) -> {
          long start = System.nanoTime();
          try {
            newCheck(shuffle).stamp(status, mapIndex, lengths);
            metrics.stamped.inc();
          } catch (RuntimeException e) {
            if (settings.recovery() != Recovery.WARN) {
              throw e;
            }
            LOG.warn("Could not stamp map {} of shuffle {}", mapIndex, shuffle.shuffleId(), e);
          }
          metrics.stampNanos.inc(System.nanoTime() - start);
        });
  }

  /** Returns a reader from {@code stock} that was built from intact statuses. */
  public <K, C> ShuffleReader<K, C> reader(
      ShuffleDependency<?, ?, ?> shuffle, BlockRange range, Supplier<ShuffleReader<K, C>> stock) {
    int shuffleId = shuffle.shuffleId();
    try {
      return shuffles
          .computeIfAbsent(shuffleId, id -> new ReadGuard(this, shuffle, newCheck(shuffle)))
          .reader(range, stock);
    } finally {
      // A straggler may come after its shuffle was cleaned up, and nobody would clean up again.
      if (cache.get(shuffleId) == null) {
        forget(shuffleId);
      }
    }
  }

  public void forget(int shuffleId) {
    shuffles.remove(shuffleId);
  }

  private ShuffleCheck newCheck(ShuffleDependency<?, ?, ?> shuffle) {
    return new ShuffleCheck(
        shuffle.shuffleId(), shuffle.partitioner().numPartitions(), settings.algorithm());
  }

  private byte[] readIndexFile(int shuffleId, long mapId) {
    SortShuffleManager manager = (SortShuffleManager) env.shuffleManager();
    try {
      return Files.readAllBytes(
          manager.shuffleBlockResolver().getIndexFile(shuffleId, mapId, Option.empty()).toPath());
    } catch (IOException e) {
      LOG.info("No index file for shuffle {}, map id {}: {}", shuffleId, mapId, e.toString());
      return new byte[0];
    }
  }
}
