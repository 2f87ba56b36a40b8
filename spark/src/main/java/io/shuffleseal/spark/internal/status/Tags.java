package io.shuffleseal.spark.internal.status;

import java.util.IdentityHashMap;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.storage.BlockManagerId;

/**
 * A slot's tag is 32 bits drawn from where its blocks are fetched: the map's index, its id and its
 * location. It is odd, and 0 for an empty slot. An instance serves one pass on one thread, and
 * hashes each location once.
 */
public final class Tags {
  private final IdentityHashMap<BlockManagerId, Long> locations = new IdentityHashMap<>();

  public int of(MapStatus status, int mapIndex) {
    if (status == null) {
      return 0;
    }
    long location = locations.computeIfAbsent(status.location(), Address::hashOf);
    return of(mapIndex, status.mapId(), location);
  }

  static int of(int mapIndex, long mapId, long locationHash) {
    return (int) (Mix.bits((Mix.bits(mapId) ^ locationHash) + mapIndex) >>> Integer.SIZE) | 1;
  }

  /** Stands for a whole array of tags, and changes with any one of them. */
  public static long digest(int[] tags) {
    long digest = tags.length;
    for (int tag : tags) {
      digest += Mix.bits(tag);
    }
    return digest;
  }
}
