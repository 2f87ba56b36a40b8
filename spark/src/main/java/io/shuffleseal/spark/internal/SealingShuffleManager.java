package io.shuffleseal.spark.internal;

import io.shuffleseal.NonEmptyChecksum;
import io.shuffleseal.spark.internal.compat.SparkInternals;
import io.shuffleseal.spark.internal.executor.BlockRange;
import io.shuffleseal.spark.internal.executor.ExecutorGuard;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleManager;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.sort.SortShuffleManager;

/**
 * Spark's sort shuffle, with stamped writers and checked readers. The plugin installs it, and
 * without the plugin it protects nothing.
 *
 * <p>It is a subclass because Spark SQL tests for one. It delegates all the same, because on Spark
 * 3.5 other components already hold the stock manager, and both must track the same files.
 */
public final class SealingShuffleManager extends SortShuffleManager {
  private static final String KEY = "spark.shuffle.manager";

  private final SortShuffleManager stock;

  /** Called by Spark 4. */
  public SealingShuffleManager(SparkConf conf) {
    this(conf, new SortShuffleManager(conf));
  }

  private SealingShuffleManager(SparkConf conf, SortShuffleManager stock) {
    super(conf);
    this.stock = stock;
  }

  /** Returns false, and changes nothing, if the application has chosen another manager. */
  static boolean install(SparkEnv env) {
    String own = SealingShuffleManager.class.getName();
    if (Stream.of("sort", "tungsten-sort", SortShuffleManager.class.getName(), own)
        .noneMatch(nameOfChosen(env)::equalsIgnoreCase)) {
      return false;
    }
    ShuffleManager existing = env.shuffleManager();
    if (existing == null) {
      env.conf().set(KEY, own);
    } else if (!(existing instanceof SealingShuffleManager)) {
      SparkInternals.replaceShuffleManager(
          env, new SealingShuffleManager(env.conf(), (SortShuffleManager) existing));
    }
    return true;
  }

  static String nameOfChosen(SparkEnv env) {
    ShuffleManager existing = env.shuffleManager();
    return existing == null ? env.conf().get(KEY, "sort") : existing.getClass().getName();
  }

  @Override
  public <K, V, C> ShuffleHandle registerShuffle(int id, ShuffleDependency<K, V, C> shuffle) {
    ShuffleHandle handle = stock.registerShuffle(id, shuffle);
    Protection protection = Protection.current();
    if (protection == null) {
      return handle;
    }
    protection.driver.onShuffleCreated(id);
    if (!isSealable(shuffle)) {
      protection.unsupported.raise(
          "shuffle " + id, "it has more than " + NonEmptyChecksum.MAX_PARTITIONS + " partitions");
      return handle;
    }
    return new WatchingHandle<>(unwrap(handle), protection.driver);
  }

  @Override
  public <K, V> ShuffleWriter<K, V> getWriter(
      ShuffleHandle handle, long mapId, TaskContext task, ShuffleWriteMetricsReporter metrics) {
    BaseShuffleHandle<?, ?, ?> shuffle = unwrap(handle);
    ShuffleWriter<K, V> writer = stock.getWriter(shuffle, mapId, task, metrics);
    ExecutorGuard guard = guardOf(shuffle);
    return guard == null ? writer : guard.writer(shuffle.dependency(), task.partitionId(), writer);
  }

  @Override
  public <K, C> ShuffleReader<K, C> getReader(
      ShuffleHandle handle,
      int startMap,
      int endMap,
      int startPartition,
      int endPartition,
      TaskContext task,
      ShuffleReadMetricsReporter metrics) {
    BaseShuffleHandle<?, ?, ?> shuffle = unwrap(handle);
    Supplier<ShuffleReader<K, C>> reader =
        () ->
            stock.getReader(shuffle, startMap, endMap, startPartition, endPartition, task, metrics);
    ExecutorGuard guard = guardOf(shuffle);
    if (guard == null) {
      return reader.get();
    }
    BlockRange range = new BlockRange(startMap, endMap, startPartition, endPartition);
    return guard.reader(shuffle.dependency(), range, reader);
  }

  @Override
  public boolean unregisterShuffle(int shuffleId) {
    Protection protection = Protection.current();
    if (protection != null && protection.executor != null) {
      protection.executor.forget(shuffleId);
    }
    return stock.unregisterShuffle(shuffleId);
  }

  @Override
  public IndexShuffleBlockResolver shuffleBlockResolver() {
    return stock.shuffleBlockResolver();
  }

  @Override
  public void stop() {
    stock.stop();
  }

  private static ExecutorGuard guardOf(BaseShuffleHandle<?, ?, ?> shuffle) {
    Protection protection = Protection.current();
    return protection != null && isSealable(shuffle.dependency()) ? protection.executor : null;
  }

  private static boolean isSealable(ShuffleDependency<?, ?, ?> shuffle) {
    return shuffle.partitioner().numPartitions() <= NonEmptyChecksum.MAX_PARTITIONS;
  }

  private static BaseShuffleHandle<?, ?, ?> unwrap(ShuffleHandle handle) {
    return handle instanceof WatchingHandle
        ? ((WatchingHandle<?, ?, ?>) handle).stock
        : (BaseShuffleHandle<?, ?, ?>) handle;
  }
}
