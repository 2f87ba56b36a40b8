package io.shuffleseal.spark.internal.config;

import com.codahale.metrics.Counter;
import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import java.util.function.IntSupplier;

/** One JVM's counters. Their names are public: see docs/spark.md. */
public final class Metrics {
  public final Counter stamped;
  public final Counter verified;
  public final Counter readersChecked;
  public final Counter blocksProven;
  public final Counter damaged;
  public final Counter healedByRefetch;
  public final Counter healedByRebuild;
  public final Counter healedByRerun;
  public final Counter readsBalanced;
  public final Counter readsUnbalanced;
  public final Counter readsUndecided;
  public final Counter stampNanos;
  public final Counter verifyNanos;
  public final Counter recoveryNanos;

  private final MetricRegistry registry;
  private volatile boolean guardsStatuses;
  private volatile boolean guardsBlocks;
  private volatile boolean guardsRowCounts;
  private volatile boolean guardsReruns;

  public Metrics(MetricRegistry registry) {
    this.registry = registry;
    stamped = registry.counter("stamped");
    verified = registry.counter("verified");
    readersChecked = registry.counter("readersChecked");
    damaged = registry.counter("damaged");
    healedByRefetch = registry.counter("healedByRefetch");
    healedByRebuild = registry.counter("healedByRebuild");
    healedByRerun = registry.counter("healedByRerun");
    readsUndecided = registry.counter("readsUndecided");
    readsUnbalanced = registry.counter("readsUnbalanced");
    readsBalanced = registry.counter("readsBalanced");
    stampNanos = registry.counter("stampNanos");
    verifyNanos = registry.counter("verifyNanos");
    recoveryNanos = registry.counter("recoveryNanos");
    blocksProven = registry.counter("blocksProven");
    gauge("guardsStatuses", () -> guardsStatuses ? 1 : 0);
    gauge("guardsBlocks", () -> guardsBlocks ? 1 : 0);
    gauge("guardsRowCounts", () -> guardsRowCounts ? 1 : 0);
    gauge("guardsReruns", () -> guardsReruns ? 1 : 0);
    gauge(
        "protected",
        () -> guardsStatuses && guardsBlocks && guardsRowCounts && guardsReruns ? 1 : 0);
  }

  public void setGuarded(boolean statuses, boolean blocks, boolean rowCounts, boolean reruns) {
    guardsStatuses = statuses;
    guardsBlocks = blocks;
    guardsRowCounts = rowCounts;
    guardsReruns = reruns;
  }

  public void gauge(String name, IntSupplier value) {
    registry.register(name, (Gauge<Integer>) value::getAsInt);
  }
}
