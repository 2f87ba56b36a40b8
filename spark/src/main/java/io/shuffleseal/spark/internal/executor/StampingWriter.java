package io.shuffleseal.spark.internal.executor;

import java.io.IOException;
import java.util.function.BiConsumer;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.ShuffleWriter;
import scala.Option;
import scala.Product2;
import scala.collection.Iterator;

/** One of Spark's writers, whose status is stamped before it leaves the task. */
final class StampingWriter<K, V> extends ShuffleWriter<K, V> {
  private final ShuffleWriter<K, V> stock;
  private final BiConsumer<MapStatus, long[]> stamp;

  StampingWriter(ShuffleWriter<K, V> stock, BiConsumer<MapStatus, long[]> stamp) {
    this.stock = stock;
    this.stamp = stamp;
  }

  @Override
  public void write(Iterator<Product2<K, V>> records) throws IOException {
    stock.write(records);
  }

  @Override
  public Option<MapStatus> stop(boolean success) {
    Option<MapStatus> status = stock.stop(success);
    if (success && status.isDefined()) {
      stamp.accept(status.get(), stock.getPartitionLengths());
    }
    return status;
  }

  @Override
  public long[] getPartitionLengths() {
    return stock.getPartitionLengths();
  }
}
