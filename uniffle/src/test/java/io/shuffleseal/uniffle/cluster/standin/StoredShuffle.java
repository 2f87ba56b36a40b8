package io.shuffleseal.uniffle.cluster.standin;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import org.apache.uniffle.common.util.BlockIdLayout;
import org.apache.uniffle.proto.RssProtos.ShuffleBlock;
import org.apache.uniffle.shaded.org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * What a server has of one shuffle. As in Uniffle, nothing ties the ids that tasks report to the
 * blocks that they pushed.
 */
final class StoredShuffle {
  private final Map<Integer, List<ShuffleBlock>> partitions = new HashMap<>();
  private final Roaring64NavigableMap reported = new Roaring64NavigableMap();

  /** Registering again keeps the blocks. */
  void register(int partition) {
    partitions.putIfAbsent(partition, new ArrayList<>());
  }

  /** Keeps duplicates. False if the partition is not registered. */
  boolean append(int partition, List<ShuffleBlock> blocks) {
    List<ShuffleBlock> stored = partitions.get(partition);
    if (stored != null) {
      stored.addAll(blocks);
    }
    return stored != null;
  }

  /**
   * The blocks after the first with the given id, or from the start if there is none, up to the one
   * that fills the buffer.
   */
  List<ShuffleBlock> page(
      int partition, long afterId, int bufferBytes, LongPredicate isWantedTask) {
    List<ShuffleBlock> stored = partitions.getOrDefault(partition, Collections.emptyList());
    List<ShuffleBlock> page = new ArrayList<>();
    long bytes = 0;
    for (int i = indexOf(stored, afterId) + 1; i < stored.size() && bytes < bufferBytes; i++) {
      if (isWantedTask.test(stored.get(i).getTaskAttemptId())) {
        page.add(stored.get(i));
        bytes += stored.get(i).getLength();
      }
    }
    return page;
  }

  private static int indexOf(List<ShuffleBlock> blocks, long id) {
    for (int i = 0; i < blocks.size(); i++) {
      if (blocks.get(i).getBlockId() == id) {
        return i;
      }
    }
    return -1;
  }

  void report(List<Long> blockIds) {
    blockIds.forEach(reported::addLong);
  }

  /** The partition comes from the id's bits, whatever partition it was reported for. */
  Roaring64NavigableMap reportedIds(Collection<Integer> wanted, BlockIdLayout layout) {
    Roaring64NavigableMap found = new Roaring64NavigableMap();
    reported.forEach(
        id -> {
          if (wanted.contains(layout.getPartitionId(id))) {
            found.addLong(id);
          }
        });
    return found;
  }
}
