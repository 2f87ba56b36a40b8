package io.shuffleseal.spark.internal.ledger;

import java.util.function.Consumer;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import scala.Product2;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/** Sums a map's rows on their way into Spark's writer, and so before its temporary files. */
public final class WrittenRows<K, V> extends AbstractIterator<Product2<K, V>> {
  private final Iterator<Product2<K, V>> source;
  private final ShuffleDependency<?, ?, ?> shuffle;
  private final RowHash hash;
  private final boolean hasDigest;
  private final Consumer<WrittenRows<?, ?>> atEnd;
  private boolean hasEnded;
  private long rows;
  private long digest;
  private long counts;
  private long placement;

  /** {@code atEnd} is called once, when the writer has taken the last row. */
  public WrittenRows(
      Iterator<Product2<K, V>> source,
      ShuffleDependency<?, ?, ?> shuffle,
      Audit audit,
      Consumer<WrittenRows<?, ?>> atEnd) {
    this.atEnd = atEnd;
    this.source = source;
    this.shuffle = shuffle;
    this.hasDigest = audit == Audit.CONTENT;
    // Counting PySpark's batches cannot tell two attempts apart, and hashing them costs little.
    this.hash = RowHash.forShuffle(shuffle, RowHash.isBatched(shuffle) ? Audit.CONTENT : audit);
  }

  @Override
  public boolean hasNext() {
    if (source.hasNext()) {
      return true;
    }
    if (!hasEnded) {
      hasEnded = true;
      atEnd.accept(this);
    }
    return false;
  }

  @Override
  public Product2<K, V> next() {
    Product2<K, V> row = source.next();
    rows++;
    long key = hashOfKey(row._1());
    counts += key;
    if (hash != null) {
      long value = hash.of(row._1(), row._2());
      digest += value;
      placement += value * (key | 1);
    }
    return row;
  }

  /** In SQL and PySpark the key is the partition. Other classes' codes may differ between JVMs. */
  private static long hashOfKey(Object key) {
    if (key instanceof Integer) {
      return RowHash.mix(RowHash.mix((Integer) key + 1L));
    }
    boolean isStable = key instanceof Long || key instanceof String;
    return isStable ? RowHash.mix(RowHash.mix(key.hashCode() + 1L)) : 0;
  }

  /** With map-side combine, to be called only once the writer has stopped. */
  public MapFact fact(TaskContext task, long mapId) {
    MapFact fact = new MapFact();
    fact.shuffleId = shuffle.shuffleId();
    fact.mapIndex = task.partitionId();
    fact.mapId = mapId;
    // Only Spark knows how many rows are left after it has combined them.
    fact.rows =
        shuffle.mapSideCombine() ? task.taskMetrics().shuffleWriteMetrics().recordsWritten() : rows;
    fact.digest = hasDigest ? digest : 0;
    fact.counts = counts;
    fact.placement = placement;
    fact.isBatched = RowHash.isBatched(shuffle);
    return fact;
  }
}
