package io.shuffleseal.spark.live;

import io.shuffleseal.spark.internal.status.Internals;
import java.io.Serializable;
import java.util.Arrays;
import org.apache.spark.MapOutputTrackerWorker;
import org.apache.spark.SparkEnv;
import org.apache.spark.scheduler.MapStatus;

/** Where and when damage strikes. Local mode has only the first two places. */
public enum Place {
  /** Before AQE plans and before any reader. */
  DRIVER_OBJECT("Where: in the driver's memory"),
  /** After readers have checked the statuses. Only readers in local mode can still see it. */
  DRIVER_OBJECT_AFTER_READS("Where: in the driver's memory"),
  SERIALIZED_CACHE("Where: in the driver's serialized cache"),
  /** On every executor, before its first reader. */
  EXECUTOR_CACHE("Where: in the copy fetched by executor"),
  EXECUTOR_CACHE_AFTER_READS("Where: in the cache of executor");

  /** Changes statuses in place. */
  public interface Damage extends Serializable {
    void apply(MapStatus[] statuses, int partitions);
  }

  /** What an incident says of this place. */
  public final String wording;

  Place(String wording) {
    this.wording = wording;
  }

  public boolean isDriverObject() {
    return this == DRIVER_OBJECT || this == DRIVER_OBJECT_AFTER_READS;
  }

  /** Runs a job up to its last stage, and does the damage on the way. */
  public Job.Staged stage(App app, Job job, Damage damage) {
    if (this == DRIVER_OBJECT) {
      return job.stage(app, shuffle -> damage.apply(shuffle.statuses(), shuffle.partitions));
    }
    Job.Staged staged = job.stage(app);
    Shuffle shuffle = staged.shuffle;
    if (this == DRIVER_OBJECT_AFTER_READS || this == EXECUTOR_CACHE_AFTER_READS) {
      staged.rows();
    }
    if (this == DRIVER_OBJECT_AFTER_READS) {
      damage.apply(shuffle.statuses(), shuffle.partitions);
    } else if (this == SERIALIZED_CACHE) {
      damageSerializedCache(shuffle, damage);
    } else {
      damageExecutorCaches(shuffle, damage, this == EXECUTOR_CACHE_AFTER_READS);
    }
    return staged;
  }

  static void damageSerializedCache(Shuffle shuffle, Damage damage) {
    MapStatus[] copies =
        Arrays.stream(shuffle.statuses()).map(Internals::copy).toArray(MapStatus[]::new);
    damage.apply(copies, shuffle.partitions);
    Internals.serialize(copies); // Unlike Spark, this declares what it throws if it cannot.
    shuffle.serveInstead(copies);
  }

  private static void damageExecutorCaches(Shuffle shuffle, Damage damage, boolean afterRead) {
    int id = shuffle.id;
    int partitions = shuffle.partitions;
    shuffle.app.onEachExecutor(
        () -> {
          if (afterRead) {
            // The job may have had no task for this executor.
            SparkEnv.get().mapOutputTracker().getMapSizesByExecutorId(id, 0);
          }
          damage.apply(cachedOnThisExecutor(id), partitions);
          return true;
        });
  }

  /** Fetches the statuses if this executor does not have them yet. */
  public static MapStatus[] cachedOnThisExecutor(int shuffleId) {
    MapOutputTrackerWorker tracker = (MapOutputTrackerWorker) SparkEnv.get().mapOutputTracker();
    tracker.getMapSizesByExecutorId(shuffleId, 0, 0, 0, 0);
    return tracker.mapStatuses().get(shuffleId).get();
  }
}
