package io.shuffleseal.rig;

import io.shuffleseal.retry.Assignment;
import io.shuffleseal.retry.BlockLayout;
import io.shuffleseal.retry.FailureReport;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.MapStatus$;
import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.storage.BlockManagerId;
import scala.Option;
import scala.Product2;
import scala.collection.Iterator;
import scala.reflect.ClassTag;

/** A map task: pushes blocks, reports their ids, and stamps its status with the epoch. */
final class Writer<K, V> extends ShuffleWriter<K, V> {
  /** Tiny, so that a small job has many requests for a fault to land between. */
  private static final int ROWS_PER_BLOCK = 20;

  private final Handle<K, V, ?> handle;
  private final TaskContext task;
  private final Attempt attempt;
  private final long[] lengths;
  private final int[] sequences;
  private final Map<Assignment.Server, LongStream.Builder> pushed = new HashMap<>();

  Writer(Handle<K, V, ?> handle, TaskContext task) {
    this.handle = handle;
    this.task = task;
    this.attempt = new Attempt(handle, task, FailureReport.Kind.WRITE);
    this.lengths = new long[handle.partitions()];
    this.sequences = new int[handle.partitions()];
  }

  @Override
  public void write(Iterator<Product2<K, V>> rows) {
    Map<Integer, List<Product2<K, V>>> pending = new HashMap<>();
    while (rows.hasNext()) {
      Product2<K, V> row = rows.next();
      int partition = handle.dependency().partitioner().getPartition(row._1());
      List<Product2<K, V>> block = pending.computeIfAbsent(partition, unused -> new ArrayList<>());
      block.add(row);
      if (block.size() == ROWS_PER_BLOCK) {
        push(partition, pending.remove(partition));
      }
    }
    pending.forEach(this::push);
    pushed.forEach(this::addResult);
  }

  private void push(int partition, List<Product2<K, V>> rows) {
    // Spark's task attempt id never repeats, so readers can tell this block from any other
    // attempt's.
    long blockId =
        BlockLayout.DEFAULT.blockId(sequences[partition]++, partition, task.taskAttemptId());
    byte[] block = serialize(rows);
    Assignment.Server server = attempt.serverOf(partition);
    attempt.ask(
        server,
        client -> {
          client.push(attempt.epoch(), blockId, block);
          return null;
        });
    lengths[partition] += block.length;
    pushed.computeIfAbsent(server, unused -> LongStream.builder()).add(blockId);
  }

  private void addResult(Assignment.Server server, LongStream.Builder blockIds) {
    attempt.ask(
        server,
        client -> {
          client.addResult(attempt.epoch(), server.incarnation(), blockIds.build().toArray());
          return null;
        });
  }

  private byte[] serialize(List<Product2<K, V>> rows) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (SerializationStream out =
        handle.dependency().serializer().newInstance().serializeStream(bytes)) {
      for (Product2<K, V> row : rows) {
        out.writeKey(row._1(), ClassTag.Any()).writeValue(row._2(), ClassTag.Any());
      }
    }
    return bytes.toByteArray();
  }

  @Override
  public Option<MapStatus> stop(boolean success) {
    if (!success) {
      return Option.empty();
    }
    // Spark drops a status by its location. One that no other attempt or executor shares means that
    // only this very status goes, and that it outlives the executor.
    long id = task.taskAttemptId();
    BlockManagerId location = BlockManagerId.apply("attempt-" + id, "localhost", 1, Option.empty());
    MapStatus status = MapStatus$.MODULE$.apply(location, lengths, id);
    handle.sealer().withEpoch(attempt.epoch()).stamp(status, task.partitionId(), lengths);
    return Option.apply(status);
  }

  @Override
  public long[] getPartitionLengths() {
    return lengths;
  }
}
