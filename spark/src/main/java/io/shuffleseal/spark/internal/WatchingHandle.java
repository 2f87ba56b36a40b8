package io.shuffleseal.spark.internal;

import io.shuffleseal.spark.internal.driver.DriverGuard;
import org.apache.spark.shuffle.BaseShuffleHandle;

/**
 * A shuffle's handle on the driver. The scheduler serializes it just before it starts any stage of
 * the shuffle, and after it has registered the shuffle, for the first time or again after a
 * clean-up. That is the moment to put the shuffle under watch.
 *
 * <p>Tasks get Spark's own handle in its place, since the class loader of an isolated session may
 * not see this jar.
 */
final class WatchingHandle<K, V, C> extends BaseShuffleHandle<K, V, C> {
  private static final long serialVersionUID = 1;

  final BaseShuffleHandle<K, V, C> stock;
  private final transient DriverGuard driver;

  WatchingHandle(BaseShuffleHandle<K, V, C> stock, DriverGuard driver) {
    super(stock.shuffleId(), stock.dependency());
    this.stock = stock;
    this.driver = driver;
  }

  private Object writeReplace() {
    driver.watch(shuffleId(), dependency().partitioner().numPartitions());
    return stock;
  }
}
