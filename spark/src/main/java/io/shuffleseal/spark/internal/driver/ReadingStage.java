package io.shuffleseal.spark.internal.driver;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.scheduler.DAGScheduler;
import org.apache.spark.scheduler.ShuffleMapStage;
import org.apache.spark.scheduler.Stage;
import org.apache.spark.scheduler.StageInfo;
import org.apache.spark.scheduler.Task;
import org.apache.spark.scheduler.TaskInfo;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.TaskSetManager;
import org.apache.spark.storage.RDDInfo;
import scala.Option;
import scala.collection.Iterable;
import scala.collection.Iterator;
import scala.collection.mutable.HashMap;

/** What the scheduler knows of a running attempt of a stage that reads a shuffle. */
final class ReadingStage {
  /** The partitions that this attempt computes. Spark has kept the results of the others. */
  private final int[] tasks;

  private final TaskSetManager attempt;
  private final boolean ignoresEarlierAttempts;
  private final long submittedAt;

  final boolean areAllTasks;

  /** The shuffle that it writes, or -1. */
  final int writes;

  /** The RDDs that it caches, and that may be made from the shuffle's rows. */
  final List<Integer> cachedRdds = new ArrayList<>();

  private ReadingStage(Stage stage, TaskSetManager attempt, int writersRdd) {
    this.attempt = attempt;
    ignoresEarlierAttempts =
        stage instanceof ShuffleMapStage
            && stage.rdd().outputDeterministicLevel().equals(DeterministicLevel.INDETERMINATE());
    Option<Object> submitted = stage.latestInfo().submissionTime();
    submittedAt = submitted.isDefined() ? (Long) submitted.get() : 0;
    Task<?>[] all = attempt.tasks();
    // This attempt has had no reader yet, so a straggler of an earlier one has finished those.
    tasks =
        IntStream.range(0, all.length)
            .filter(i -> !attempt.successful()[i])
            .map(i -> all[i].partitionId())
            .toArray();
    areAllTasks = all.length == stage.numTasks();
    writes =
        stage instanceof ShuffleMapStage ? ((ShuffleMapStage) stage).shuffleDep().shuffleId() : -1;
    // An RDD has a higher id than those that it is made from.
    rddsOf(stage.latestInfo())
        .foreach(
            rdd ->
                rdd.storageLevel().isValid() && rdd.id() > writersRdd && cachedRdds.add(rdd.id()));
  }

  /**
   * The partitions of which only this attempt's result can count. Spark takes whichever comes
   * first, so that leaves out those that a straggler of an {@code earlier} attempt may yet deliver.
   */
  int[] replacedTasks(List<ReadingStage> earlier) {
    BitSet contested = new BitSet();
    if (!ignoresEarlierAttempts) {
      earlier.forEach(stage -> stage.markStragglers(submittedAt, contested));
    }
    return Arrays.stream(tasks).filter(partition -> !contested.get(partition)).toArray();
  }

  /** A task that has ended since that time may still be on its way to the scheduler. */
  private void markStragglers(long since, BitSet partitions) {
    for (int i = 0; i < attempt.numTasks(); i++) {
      Iterator<TaskInfo> copies = attempt.taskAttempts()[i].iterator();
      while (copies.hasNext()) {
        TaskInfo copy = copies.next();
        if (copy.running() || (copy.successful() && (writes < 0 || copy.finishTime() >= since))) {
          partitions.set(attempt.tasks()[i].partitionId());
        }
      }
    }
  }

  /** Null if the attempt is over, so that a reader of it is only a leftover. */
  static ReadingStage find(SparkContext context, int stageId, int attempt, int shuffleId) {
    DAGScheduler scheduler = context.dagScheduler();
    if (scheduler == null || !(context.taskScheduler() instanceof TaskSchedulerImpl)) {
      return null;
    }
    Option<TaskSetManager> tasks =
        ((TaskSchedulerImpl) context.taskScheduler()).taskSetManagerForAttempt(stageId, attempt);
    Stage stage = lookUp(scheduler.stageIdToStage(), stageId);
    if (stage == null
        || tasks.isEmpty()
        || tasks.get().tasksSuccessful() >= tasks.get().numTasks()) {
      return null;
    }
    Stage writer = lookUp(scheduler.shuffleIdToMapStage(), shuffleId);
    return new ReadingStage(stage, tasks.get(), writer == null ? -1 : writer.rdd().id());
  }

  /**
   * The table belongs to the scheduler's thread, so a look-up can miss while that makes it grow.
   */
  private static <T> T lookUp(HashMap<Object, T> table, int id) {
    for (int tries = 0; tries < 3; tries++) {
      try {
        Option<T> found = table.get(id);
        if (found.isDefined()) {
          return found.get();
        }
      } catch (IndexOutOfBoundsException raced) {
        // As a miss.
      }
    }
    return null;
  }

  /** By reflection, since the method's return type depends on the Scala release. */
  @SuppressWarnings("unchecked")
  private static Iterable<RDDInfo> rddsOf(StageInfo stage) {
    try {
      return (Iterable<RDDInfo>) StageInfo.class.getMethod("rddInfos").invoke(stage);
    } catch (ReflectiveOperationException e) {
      throw new UnsupportedOperationException("cannot list a stage's RDDs", e);
    }
  }
}
