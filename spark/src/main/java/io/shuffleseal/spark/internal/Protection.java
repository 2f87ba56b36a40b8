package io.shuffleseal.spark.internal;

import io.shuffleseal.spark.internal.driver.DriverGuard;
import io.shuffleseal.spark.internal.executor.ExecutorGuard;
import java.util.concurrent.atomic.AtomicReference;

/**
 * The guards at work in this JVM. Spark creates the plugin and the shuffle manager apart, in an
 * order that depends on the release, so this is where they meet.
 */
final class Protection {
  private static final AtomicReference<Protection> CURRENT = new AtomicReference<>();

  /** Null on an executor. */
  final DriverGuard driver;

  /** Null on the driver, except in local mode. */
  final ExecutorGuard executor;

  /** Null on an executor. */
  final Unsupported unsupported;

  Protection(DriverGuard driver, ExecutorGuard executor, Unsupported unsupported) {
    this.driver = driver;
    this.executor = executor;
    this.unsupported = unsupported;
  }

  /** Null while the plugin is off. */
  static Protection current() {
    return CURRENT.get();
  }

  void start() {
    CURRENT.set(this);
  }

  /** Only the driver stops its protection. */
  void stop() {
    CURRENT.compareAndSet(this, null);
    driver.stop();
  }
}
