package io.shuffleseal.uniffle.cluster;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.uniffle.client.request.RssReportShuffleResultRequest;
import org.apache.uniffle.client.request.RssSendShuffleDataRequest;
import org.apache.uniffle.common.ShuffleBlockInfo;

/** What one map task sends to one server in one call: some blocks, or the report of their ids. */
public final class Push {
  /** Runs in the executor, on the sending thread, so it can also hold the push back. */
  public interface Choice extends Serializable {
    boolean test(Push push);
  }

  public final String serverId;

  /** Uniffle's id of the shuffle, which need not be Spark's. */
  public final int shuffleId;

  /** The task's id inside its block ids, which is not Spark's. */
  public final long taskAttemptId;

  /** The block ids of each partition that has any. */
  public final SortedMap<Integer, List<Long>> blockIds = new TreeMap<>();

  Push(String serverId, RssSendShuffleDataRequest request) {
    List<ShuffleBlockInfo> blocks = new ArrayList<>();
    for (Map<Integer, List<ShuffleBlockInfo>> shuffle : request.getShuffleIdToBlocks().values()) {
      shuffle.values().forEach(blocks::addAll);
    }
    this.serverId = serverId;
    shuffleId = blocks.get(0).getShuffleId();
    taskAttemptId = blocks.get(0).getTaskAttemptId();
    blocks.forEach(block -> add(block.getPartitionId(), block.getBlockId()));
  }

  Push(String serverId, RssReportShuffleResultRequest request) {
    this.serverId = serverId;
    shuffleId = request.getShuffleId();
    taskAttemptId = request.getTaskAttemptId();
    request
        .getPartitionToBlockIds()
        .forEach((partition, ids) -> ids.forEach(id -> add(partition, id)));
  }

  private void add(int partition, long blockId) {
    blockIds.computeIfAbsent(partition, unused -> new ArrayList<>()).add(blockId);
  }
}
