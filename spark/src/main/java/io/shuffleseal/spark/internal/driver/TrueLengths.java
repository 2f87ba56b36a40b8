package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.rpc.ExecutorLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;

/**
 * Reads maps' partition lengths from where their output lives. An instance serves one round of
 * recovery, and waits only once for an executor or a service that does not answer.
 */
final class TrueLengths {
  private final Roster roster;
  private final BlockManager blockManager;
  private final boolean mayMoveData;
  private final Set<BlockManagerId> silentExecutors = new HashSet<>();
  private final Map<BlockManagerId, IOException> silentServices = new HashMap<>();

  TrueLengths(Roster roster, BlockManager blockManager, boolean mayMoveData) {
    this.roster = roster;
    this.blockManager = blockManager;
    this.mayMoveData = mayMoveData;
  }

  long[] read(BlockManagerId location, int shuffleId, long mapId, int partitions)
      throws IOException {
    Optional<byte[]> index = askExecutor(location, shuffleId, mapId);
    if (index.isPresent()) {
      return parseIndex(index.get(), partitions);
    }
    if (!mayMoveData || !blockManager.externalShuffleServiceEnabled()) {
      throw new IOException("the executor that holds its output is gone or does not answer");
    }
    if (silentServices.containsKey(location)) {
      throw silentServices.get(location);
    }
    try {
      return BlockMeter.measure(
          blockManager.blockStoreClient(), location, shuffleId, mapId, partitions);
    } catch (BlockMeter.NoAnswerException e) {
      silentServices.put(location, e);
      throw e;
    }
  }

  private Optional<byte[]> askExecutor(BlockManagerId location, int shuffleId, long mapId) {
    Optional<ExecutorLink> executor = roster.linkTo(location.executorId());
    if (!executor.isPresent() || silentExecutors.contains(location)) {
      return Optional.empty();
    }
    try {
      return Optional.of(executor.get().indexFile(shuffleId, mapId));
    } catch (Exception e) {
      silentExecutors.add(location);
      return Optional.empty();
    }
  }

  private static long[] parseIndex(byte[] index, int partitions) throws IOException {
    if (index.length != (partitions + 1L) * Long.BYTES) {
      throw new IOException("its executor has no whole index file under this map id");
    }
    LongBuffer offsets = ByteBuffer.wrap(index).asLongBuffer();
    long[] lengths = new long[partitions];
    for (int partition = 0; partition < partitions; partition++) {
      lengths[partition] = offsets.get(partition + 1) - offsets.get(partition);
      if (lengths[partition] < 0) {
        throw new IOException("its index file is damaged too");
      }
    }
    return lengths;
  }
}
