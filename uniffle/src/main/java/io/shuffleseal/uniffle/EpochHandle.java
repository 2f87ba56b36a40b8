package io.shuffleseal.uniffle;

import java.util.List;
import java.util.Map;
import org.apache.spark.shuffle.RssShuffleHandle;
import org.apache.uniffle.common.RemoteStorageInfo;
import org.apache.uniffle.common.ShuffleServerInfo;

/**
 * One epoch, as Uniffle's writers and readers see it: {@code shuffleId()} is Spark's, and {@link
 * #getShuffleId} the epoch's. It never leaves its task.
 */
@SuppressWarnings("serial")
final class EpochHandle<K, V, C> extends RssShuffleHandle<K, V, C> {
  private final Placement placement;

  EpochHandle(RssShuffleHandle<K, V, C> registered, Placement placement) {
    super(
        registered.shuffleId(),
        registered.getAppId(),
        registered.getNumMaps(),
        registered.getDependency(),
        null);
    this.placement = placement;
  }

  @Override
  public int getShuffleId() {
    return placement.uniffleId();
  }

  @Override
  public Map<Integer, List<ShuffleServerInfo>> getPartitionToServers() {
    return placement.byPartition();
  }

  @Override
  public RemoteStorageInfo getRemoteStorage() {
    return placement.storage;
  }
}
