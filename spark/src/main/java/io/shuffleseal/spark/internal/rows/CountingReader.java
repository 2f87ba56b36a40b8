package io.shuffleseal.spark.internal.rows;

import java.util.function.LongConsumer;
import org.apache.spark.executor.TempShuffleReadMetrics;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import scala.Product2;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/** Counts the rows of one of Spark's readers, if it comes to its end. */
final class CountingReader<K, C> implements ShuffleReader<K, C> {
  private final ShuffleReader<K, C> stock;
  private final boolean isEager;
  private final ShuffleReadMetricsReporter metrics;
  private final LongConsumer onEnd;

  /** An eager reader combines or sorts all its rows before anyone else sees one. */
  CountingReader(
      ShuffleReader<K, C> stock,
      boolean isEager,
      ShuffleReadMetricsReporter metrics,
      LongConsumer onEnd) {
    this.stock = stock;
    this.isEager = isEager;
    this.metrics = metrics;
    this.onEnd = onEnd;
  }

  @Override
  public Iterator<Product2<K, C>> read() {
    if (!isEager) {
      return new Rows(stock.read());
    }
    if (!(metrics instanceof TempShuffleReadMetrics)) {
      return stock.read(); // None of Spark's own RDDs has another reporter and such a shuffle.
    }
    long before = ((TempShuffleReadMetrics) metrics).recordsRead();
    Iterator<Product2<K, C>> combined = stock.read();
    onEnd.accept(((TempShuffleReadMetrics) metrics).recordsRead() - before);
    return combined;
  }

  private final class Rows extends AbstractIterator<Product2<K, C>> {
    private final Iterator<Product2<K, C>> source;
    private long count;
    private boolean hasEnded;

    Rows(Iterator<Product2<K, C>> source) {
      this.source = source;
    }

    @Override
    public boolean hasNext() {
      if (source.hasNext()) {
        return true;
      }
      if (!hasEnded) {
        hasEnded = true;
        onEnd.accept(count);
      }
      return false;
    }

    @Override
    public Product2<K, C> next() {
      Product2<K, C> row = source.next();
      count++;
      return row;
    }
  }
}
