package io.shuffleseal.rig;

import static java.util.Objects.requireNonNull;

import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.ShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleManager;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;

/** Spark's way in, through {@code spark.shuffle.manager}. */
public final class RigShuffleManager implements ShuffleManager {
  /** Null on executors. */
  private volatile Driver driver;

  public RigShuffleManager(SparkConf unused) {}

  /** Each test brings its own servers and coordinator, and takes them away with null. */
  void attach(Driver driver) {
    this.driver = driver;
  }

  @Override
  public <K, V, C> ShuffleHandle registerShuffle(
      int shuffleId, ShuffleDependency<K, V, C> dependency) {
    if (dependency.aggregator().isDefined() || dependency.keyOrdering().isDefined()) {
      throw new UnsupportedOperationException("the rig only partitions: it cannot combine or sort");
    }
    return requireNonNull(driver, "no driver is attached").register(shuffleId, dependency);
  }

  @Override
  @SuppressWarnings("unchecked") // Spark hands back the handle of registerShuffle.
  public <K, V> ShuffleWriter<K, V> getWriter(
      ShuffleHandle handle, long mapId, TaskContext task, ShuffleWriteMetricsReporter metrics) {
    return new Writer<>((Handle<K, V, ?>) handle, task);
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
    return new Reader<>(
        (Handle<?, ?, ?>) handle, task, startMap, endMap, startPartition, endPartition);
  }

  @Override
  public boolean unregisterShuffle(int shuffleId) {
    Driver attached = driver;
    if (attached != null) {
      attached.remove(shuffleId);
    }
    return true;
  }

  @Override
  public ShuffleBlockResolver shuffleBlockResolver() {
    throw new UnsupportedOperationException("executors hold no shuffle blocks");
  }

  @Override
  public void stop() {}
}
