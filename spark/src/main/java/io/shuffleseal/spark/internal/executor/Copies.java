package io.shuffleseal.spark.internal.executor;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Where this JVM's readers get their statuses: one {@link Copy} for each shuffle. */
public abstract class Copies {
  final Map<Integer, Copy> byShuffle = new ConcurrentHashMap<>();

  Copies() {}

  /** Null if Spark has no such shuffle. */
  abstract Copy get(int shuffleId, boolean withMerges) throws UndecodableException;

  /** Makes the next reader get the statuses anew, unless newer ones have already come. */
  void drop(Copy copy) {
    byShuffle.remove(copy.manifest.shuffleId, copy);
  }

  abstract boolean hasSparkDropped(int shuffleId);

  /** Lets go of what Spark has, which gives no notice. Returns how many copies are left. */
  int prune() {
    byShuffle.forEach(
        (shuffleId, copy) -> {
          if (hasSparkDropped(shuffleId)) {
            byShuffle.remove(shuffleId, copy);
          }
        });
    return byShuffle.size();
  }
}
