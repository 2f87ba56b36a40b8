package io.shuffleseal.spark.internal.executor;

import io.shuffleseal.spark.internal.ledger.Audit;
import io.shuffleseal.spark.internal.ledger.AuditedReader;
import io.shuffleseal.spark.internal.ledger.MapFact;
import io.shuffleseal.spark.internal.ledger.ReadFact;
import io.shuffleseal.spark.internal.rpc.Ruling;
import io.shuffleseal.spark.internal.rules.Reply;
import io.shuffleseal.spark.internal.status.BlockRange;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.MetadataFetchFailedException;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.util.TaskCompletionListener;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the driver's ledger what this executor's writers and readers have passed on. */
final class RowAuditor {
  private static final Logger LOG = LoggerFactory.getLogger(RowAuditor.class);

  private final ExecutorGuard executor;
  private final Audit audit;

  RowAuditor(ExecutorGuard executor, Audit audit) {
    this.executor = executor;
    this.audit = audit;
  }

  <K, V> ShuffleWriter<K, V> writer(
      ShuffleWriter<K, V> stock, ShuffleDependency<?, ?, ?> shuffle, long mapId, TaskContext task) {
    if (!audit.covers(shuffle)) {
      return stock;
    }
    return new AuditedWriter<>(stock, shuffle, audit, rows -> send(rows.fact(task, mapId)));
  }

  private Runnable send(MapFact fact) {
    Runnable[] awaitAnswer = {() -> {}};
    tell(() -> awaitAnswer[0] = executor.driver.wrote(fact));
    return () -> tell(awaitAnswer[0]);
  }

  /** The generation is that of the statuses which {@code stock} has just been made from. */
  <K, C> ShuffleReader<K, C> reader(
      ShuffleReader<K, C> stock,
      ShuffleDependency<?, ?, ?> shuffle,
      BlockRange range,
      int generation,
      TaskContext task,
      ShuffleReadMetricsReporter metrics) {
    if (!audit.covers(shuffle)) {
      return stock;
    }
    ReadFact fact = new ReadFact();
    fact.shuffleId = shuffle.shuffleId();
    fact.stageId = task.stageId();
    fact.stageAttempt = task.stageAttemptNumber();
    fact.taskPartition = task.partitionId();
    fact.taskId = task.taskAttemptId();
    fact.generation = generation;
    fact.range = range;
    task.addTaskCompletionListener(
        (TaskCompletionListener)
            ended -> {
              if (!fact.isComplete && !ended.isInterrupted()) {
                tell(() -> executor.driver.read(fact));
              }
            });
    return new AuditedReader<>(stock, shuffle, audit, metrics, fact, read -> settle(read, task));
  }

  private void settle(ReadFact fact, TaskContext task) {
    if (task.fetchFailed().isDefined() || task.isInterrupted() || task.isCompleted()) {
      // The task's code has swallowed a failure, or another thread reads on from streams that the
      // task's end has closed. No result is made from these rows.
      fact.isComplete = false;
      return;
    }
    Ruling[] ruling = {Ruling.FINE};
    tell(() -> ruling[0] = executor.driver.read(fact));
    if (ruling[0].reply == Reply.RETRY_STAGE) {
      throw ReadGuard.unchecked(
          new MetadataFetchFailedException(
              fact.shuffleId, fact.range.startPartition, ruling[0].evidence));
    }
    if (ruling[0].reply == Reply.STOP) {
      throw new IllegalStateException(ruling[0].evidence);
    }
  }

  private void tell(Runnable message) {
    long start = System.nanoTime();
    try {
      message.run();
    } catch (Exception e) {
      if (executor.settings.rules().intervenes()) {
        throw e;
      }
      LOG.warn("Could not reach the row ledger", e);
    } finally {
      executor.metrics.ledgerWaitNanos.inc(System.nanoTime() - start);
    }
  }
}
