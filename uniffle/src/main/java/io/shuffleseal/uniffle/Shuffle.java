package io.shuffleseal.uniffle;

import io.shuffleseal.retry.Proposal;
import java.util.Collections;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongConsumer;

/**
 * What the driver keeps of a shuffle beside the coordinator. It spares each map the copy of an
 * assignment, which is as long as the shuffle has partitions.
 */
final class Shuffle {
  final int id;
  final int partitions;

  /** Whether a map, and not Spark, has registered it. */
  final boolean isRevived;

  /** What Uniffle's own registration has chosen, until the first proposal takes it. */
  final AtomicReference<Proposal> offer = new AtomicReference<>();

  /** The line of the incident, or null. */
  volatile String givenUpBecause;

  private Placement newest;
  private int firstOpenEpoch;
  private long lastMapTask = -1;
  private int lastRecordedEpoch = -1;
  private Set<String> refusedEarlier = Collections.emptySet();

  Shuffle(int id, int partitions, boolean isRevived) {
    this.isRevived = isRevived;
    this.id = id;
    this.partitions = partitions;
  }

  /** Null if only the coordinator knows. */
  synchronized Placement current() {
    return newest != null && newest.epoch >= firstOpenEpoch ? newest : null;
  }

  synchronized void learn(Placement placement) {
    if (newest == null || newest.epoch < placement.epoch) {
      newest = placement;
    }
  }

  /** A map must call this before it gets any epoch, so that {@link #closeBefore} covers it. */
  synchronized Placement currentFor(long mapTaskId) {
    lastMapTask = Math.max(lastMapTask, mapTaskId);
    return current();
  }

  /**
   * Ends the earlier epochs, unless that has been done.
   *
   * @param withdraw takes the last of Spark's tasks that can have written to them
   */
  synchronized void closeBefore(int epoch, LongConsumer withdraw) {
    if (epoch > firstOpenEpoch) {
      withdraw.accept(lastMapTask);
      firstOpenEpoch = epoch;
    }
  }

  /** The servers that refused the blocks of the task that ended the previous epoch. */
  synchronized Set<String> refusedEarlier() {
    return refusedEarlier;
  }

  /** Returns true for only the first of the tasks that learn of an epoch's end. */
  synchronized boolean isFirstToEnd(int epoch, Set<String> refusing) {
    if (epoch <= lastRecordedEpoch) {
      return false;
    }
    lastRecordedEpoch = epoch;
    refusedEarlier = refusing;
    return true;
  }
}
