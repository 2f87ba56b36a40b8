package io.shuffleseal.spark.internal.executor;

import io.shuffleseal.spark.internal.ledger.Audit;
import io.shuffleseal.spark.internal.ledger.WrittenRows;
import java.io.IOException;
import java.util.function.Function;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.ShuffleWriter;
import scala.Option;
import scala.Product2;
import scala.collection.Iterator;

/**
 * A writer whose sums reach the driver before its status does. They set out as soon as they are
 * known, and travel while the writer finishes its output.
 */
final class AuditedWriter<K, V> extends ShuffleWriter<K, V> {
  private final ShuffleWriter<K, V> stock;
  private final ShuffleDependency<?, ?, ?> shuffle;
  private final Audit audit;
  private final Function<WrittenRows<?, ?>, Runnable> send;
  private WrittenRows<K, V> rows;
  private Runnable awaitArrival;

  /** {@code send} returns what waits for the driver's answer. */
  AuditedWriter(
      ShuffleWriter<K, V> stock,
      ShuffleDependency<?, ?, ?> shuffle,
      Audit audit,
      Function<WrittenRows<?, ?>, Runnable> send) {
    this.stock = stock;
    this.shuffle = shuffle;
    this.audit = audit;
    this.send = send;
  }

  @Override
  public void write(Iterator<Product2<K, V>> records) throws IOException {
    rows =
        new WrittenRows<>(
            records,
            shuffle,
            audit,
            all -> awaitArrival = shuffle.mapSideCombine() ? null : send.apply(all));
    stock.write(rows);
  }

  @Override
  public Option<MapStatus> stop(boolean success) {
    Option<MapStatus> status = stock.stop(success);
    if (success && status.isDefined() && rows != null) {
      (awaitArrival == null ? send.apply(rows) : awaitArrival).run();
    }
    return status;
  }

  @Override
  public long[] getPartitionLengths() {
    return stock.getPartitionLengths();
  }
}
