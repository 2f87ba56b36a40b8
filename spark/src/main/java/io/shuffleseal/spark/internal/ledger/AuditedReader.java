package io.shuffleseal.spark.internal.ledger;

import java.util.function.Consumer;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.executor.TempShuffleReadMetrics;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import scala.Product2;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/** One of Spark's readers, whose rows end only when the driver has accepted their sum. */
public final class AuditedReader<K, C> implements ShuffleReader<K, C> {
  private final ShuffleReader<K, C> stock;
  private final ShuffleDependency<?, ?, ?> shuffle;
  private final RowHash hash;
  private final ShuffleReadMetricsReporter metrics;
  private final ReadFact fact;
  private final Consumer<ReadFact> settle;

  /** Fills in the fact's sums. {@code settle} throws if the reader's result must not count. */
  public AuditedReader(
      ShuffleReader<K, C> stock,
      ShuffleDependency<?, ?, ?> shuffle,
      Audit audit,
      ShuffleReadMetricsReporter metrics,
      ReadFact fact,
      Consumer<ReadFact> settle) {
    this.stock = stock;
    this.shuffle = shuffle;
    this.hash = RowHash.forShuffle(shuffle, audit);
    this.metrics = metrics;
    this.fact = fact;
    this.settle = settle;
  }

  @Override
  public Iterator<Product2<K, C>> read() {
    if (!RowHash.isReadEagerly(shuffle)) {
      return new Rows(stock.read());
    }
    if (!(metrics instanceof TempShuffleReadMetrics)) {
      return stock.read(); // None of Spark's own RDDs has another reporter and such a shuffle.
    }
    long before = ((TempShuffleReadMetrics) metrics).recordsRead();
    Iterator<Product2<K, C>> combined = stock.read();
    complete(((TempShuffleReadMetrics) metrics).recordsRead() - before, 0);
    return combined;
  }

  private void complete(long rows, long digest) {
    fact.rows = rows;
    fact.digest = digest;
    fact.isComplete = true;
    settle.accept(fact);
  }

  private final class Rows extends AbstractIterator<Product2<K, C>> {
    private final Iterator<Product2<K, C>> source;
    private long rows;
    private long digest;
    private boolean hasEnded;

    Rows(Iterator<Product2<K, C>> source) {
      this.source = source;
    }

    @Override
    public boolean hasNext() {
      if (source.hasNext()) {
        return true;
      }
      // If that throws and the task's code catches it, the next call must not pass for the end.
      if (!hasEnded) {
        complete(rows, digest);
        hasEnded = true;
      }
      return false;
    }

    @Override
    public Product2<K, C> next() {
      Product2<K, C> row = source.next();
      rows++;
      if (hash != null) {
        digest += hash.of(row._1(), row._2());
      }
      return row;
    }
  }
}
