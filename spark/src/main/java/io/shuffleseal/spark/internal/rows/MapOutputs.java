package io.shuffleseal.spark.internal.rows;

import org.apache.spark.scheduler.MapStatus;

/** The map outputs that Spark's tracker has on the driver. */
public interface MapOutputs {
  /** How many maps of a shuffle have an output. */
  int count(int shuffleId);

  boolean has(int shuffleId, int mapIndex);

  /** Whether it is the plugin that has unregistered this map's output. */
  boolean isRerunByUs(int shuffleId, int mapIndex);

  /** The partitions that had no data when AQE first asked for the shuffle's sizes. */
  int[] emptyWhenPlanned(int shuffleId);

  /** Keeps Spark from registering the status that it is about to. */
  void refuse(int shuffleId, MapStatus status);

  /** Unregisters all of a shuffle's outputs. That costs the stages which read it no attempt. */
  void unregisterAll(int shuffleId, String evidence);

  /** Starts an epoch of the tracker, and returns its number. */
  long newEpoch();
}
