package io.shuffleseal.rig;

import static scala.collection.JavaConverters.asScalaIterator;

import io.shuffleseal.Verdict;
import io.shuffleseal.retry.Assignment;
import io.shuffleseal.retry.BlockLayout;
import io.shuffleseal.retry.FailureReport;
import io.shuffleseal.retry.IndexRecord;
import io.shuffleseal.retry.TaskFilter;
import io.shuffleseal.spark.MapStatusSealer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.MapOutputTrackerWorker;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.ShuffleReader;
import scala.Option;
import scala.Product2;
import scala.collection.Iterator;

/** A reduce task: verifies the statuses, and reads exactly the blocks of the attempts they name. */
record Reader<K, C>(
    Handle<?, ?, ?> handle,
    TaskContext task,
    int startMap,
    int endMap,
    int startPartition,
    int endPartition)
    implements ShuffleReader<K, C> {

  @Override
  public Iterator<Product2<K, C>> read() {
    return asScalaIterator(IntStream.range(startPartition, endPartition).iterator())
        .flatMap(this::readPartition);
  }

  private Iterator<Product2<K, C>> readPartition(int partition) {
    // In this order, no status can be newer than the assignment.
    MapStatus[] statuses = statuses();
    Attempt attempt = new Attempt(handle, task, FailureReport.Kind.FETCH);

    LongStream.Builder tasks = LongStream.builder();
    for (int map = startMap; map < Math.min(endMap, statuses.length); map++) {
      if (!handle.off.contains(Safeguard.SEAL)) {
        verify(attempt, statuses[map], map);
      }
      if (statuses[map].getSizeForBlock(partition) != 0) {
        tasks.add(statuses[map].mapId());
      }
    }

    Assignment.Server server = attempt.serverOf(partition);
    List<IndexRecord> blocks =
        attempt.ask(
            server,
            client ->
                handle.off.contains(Safeguard.FILTER)
                    ? client.index(partition)
                    : blocksOf(tasks.build().toArray(), client, attempt, partition));
    return asScalaIterator(blocks.iterator())
        .flatMap(
            block -> deserialize(attempt.ask(server, client -> client.read(partition, block))));
  }

  /** The executor's copy. Spark fills it as a side effect, and may drop it at any time. */
  private MapStatus[] statuses() {
    var tracker = (MapOutputTrackerWorker) SparkEnv.get().mapOutputTracker();
    while (true) {
      // This throws a fetch failure if a map has no status.
      tracker.getMapSizesByExecutorId(handle.shuffleId(), 0, Integer.MAX_VALUE, 0, 0);
      Option<MapStatus[]> cached = tracker.mapStatuses().get(handle.shuffleId());
      if (cached.isDefined() && !Arrays.asList(cached.get()).contains(null)) {
        return cached.get();
      }
    }
  }

  private void verify(Attempt attempt, MapStatus status, int map) {
    MapStatusSealer sealer = handle.sealer().withEpoch(attempt.epoch());
    Verdict verdict = sealer.verify(status, map);
    if (verdict == Verdict.INTACT) {
      return;
    }
    String problem = "the status of map " + map + " is " + verdict + " in epoch " + attempt.epoch();
    if (verdict != Verdict.STALE) {
      // Under the status's own epoch: another reducer's report may have replaced it already, and a
      // report under the new one would retry the stage a second time.
      int stamped = sealer.epochOf(status).orElse(-1);
      int epoch = 0 <= stamped && stamped < attempt.epoch() ? stamped : attempt.epoch();
      attempt.report(FailureReport.Kind.CHECKSUM_MISMATCH, epoch, List.of(), problem);
    }
    throw attempt.rerunUnusableMaps(problem);
  }

  /** Each task must have reported blocks, and the index must hold each of those, once. */
  private static List<IndexRecord> blocksOf(
      long[] tasks, ServerClient client, Attempt attempt, int partition) throws IOException {
    long[] reported =
        client.getResult(attempt.epoch(), attempt.serverOf(partition).incarnation(), partition);
    try (TaskFilter filter = new TaskFilter(BlockLayout.DEFAULT, tasks)) {
      filter.requireBlocks(reported);
      reported = Arrays.copyOf(reported, filter.retainIds(reported));
    }
    List<IndexRecord> blocks = client.filteredIndex(partition, tasks);
    if (!Arrays.equals(
        reported, blocks.stream().mapToLong(IndexRecord::blockId).sorted().toArray())) {
      throw new IOException("the index does not match the " + reported.length + " reported blocks");
    }
    return blocks;
  }

  @SuppressWarnings("unchecked") // The writer stored pairs of these types.
  private Iterator<Product2<K, C>> deserialize(byte[] block) {
    Iterator<?> rows =
        handle
            .dependency()
            .serializer()
            .newInstance()
            .deserializeStream(new ByteArrayInputStream(block))
            .asKeyValueIterator();
    return (Iterator<Product2<K, C>>) rows;
  }
}
