package io.shuffleseal.spark.internal.executor;

import java.util.Arrays;
import org.apache.spark.MapOutputTracker;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.MapOutputTrackerWorker;
import org.apache.spark.ShuffleStatus;
import org.apache.spark.scheduler.MapStatus;
import scala.Option;
import scala.collection.concurrent.Map;

/** Where this JVM's readers get their statuses. */
interface StatusCache {
  /** An array whose elements nobody replaces, or null if the statuses are not here yet. */
  MapStatus[] get(int shuffleId);

  /** Whether every reader built since {@link #get} returned these statuses was built from them. */
  boolean stillHolds(int shuffleId, MapStatus[] statuses);

  /** Makes the next reader fetch the statuses again, unless newer ones have already come. */
  void drop(int shuffleId, MapStatus[] statuses);

  static StatusCache of(MapOutputTracker tracker) {
    return tracker instanceof MapOutputTrackerMaster
        ? new LocalMode((MapOutputTrackerMaster) tracker)
        : new Fetched((MapOutputTrackerWorker) tracker);
  }

  /** An executor's copy. Each fetch makes a new array, and a dropped one never comes back. */
  final class Fetched implements StatusCache {
    private final Map<Object, MapStatus[]> byShuffle;

    Fetched(MapOutputTrackerWorker tracker) {
      byShuffle = (Map<Object, MapStatus[]>) tracker.mapStatuses();
    }

    @Override
    public MapStatus[] get(int shuffleId) {
      Option<MapStatus[]> cached = byShuffle.get(shuffleId);
      return cached.isDefined() ? cached.get() : null;
    }

    @Override
    public boolean stillHolds(int shuffleId, MapStatus[] statuses) {
      return get(shuffleId) == statuses;
    }

    @Override
    public void drop(int shuffleId, MapStatus[] statuses) {
      byShuffle.remove(shuffleId, statuses);
    }
  }

  /** In local mode readers use the driver's own array, which changes in place. */
  final class LocalMode implements StatusCache {
    private final MapOutputTrackerMaster tracker;

    LocalMode(MapOutputTrackerMaster tracker) {
      this.tracker = tracker;
    }

    @Override
    public MapStatus[] get(int shuffleId) {
      Option<ShuffleStatus> shuffle = tracker.shuffleStatuses().get(shuffleId);
      return shuffle.isDefined() ? shuffle.get().withMapStatuses(MapStatus[]::clone) : null;
    }

    @Override
    public boolean stillHolds(int shuffleId, MapStatus[] statuses) {
      return Arrays.equals(get(shuffleId), statuses);
    }

    @Override
    public void drop(int shuffleId, MapStatus[] statuses) {}
  }
}
