package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.config.Metrics;
import io.shuffleseal.spark.internal.journal.Journal;
import io.shuffleseal.spark.internal.ledger.Standing;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.StageInfo;
import scala.collection.Iterable;

/**
 * Closes a stage's accounts when it succeeds or its jobs end, and records how they stand. No
 * verdict that can stop a job waits for this: if Spark drops an event, the account goes with its
 * shuffle.
 */
final class Accounts extends SparkListener {
  private final Metrics metrics;
  private final Journal journal;
  private final Map<Integer, Set<ShuffleLedger>> byStage = new ConcurrentHashMap<>();

  /** Only for the listener's thread. */
  private final Map<Integer, Set<Integer>> stagesOfRunningJobs = new HashMap<>();

  Accounts(Metrics metrics, Journal journal) {
    this.metrics = metrics;
    this.journal = journal;
  }

  void opened(int stageId, ShuffleLedger ledger) {
    byStage.compute(
        stageId,
        (id, known) -> {
          Set<ShuffleLedger> ledgers = known == null ? ConcurrentHashMap.newKeySet() : known;
          ledgers.add(ledger);
          return ledgers;
        });
  }

  void closed(int stageId, ShuffleLedger ledger) {
    byStage.computeIfPresent(
        stageId, (id, ledgers) -> ledgers.remove(ledger) && ledgers.isEmpty() ? null : ledgers);
  }

  void record(int shuffleId, int stageId, Standing standing) {
    journal.account(shuffleId, stageId, standing.verdict, standing.reason);
    if (standing == Standing.BALANCED) {
      metrics.readsBalanced.inc();
    } else {
      (standing == Standing.UNBALANCED ? metrics.readsUnbalanced : metrics.readsUndecided).inc();
    }
  }

  @Override
  public void onStageCompleted(SparkListenerStageCompleted event) {
    StageInfo stage = event.stageInfo();
    // After a failure, Spark may retry the stage and keep some of its results.
    if (stage.failureReason().isEmpty()) {
      close(stage.stageId(), stage.attemptNumber());
    }
  }

  @Override
  public void onJobStart(SparkListenerJobStart event) {
    Set<Integer> stages = new HashSet<>();
    // By position, since the accessor's return type depends on the Scala release.
    ((Iterable<?>) event.productElement(2))
        .foreach(stage -> stages.add(((StageInfo) stage).stageId()));
    stagesOfRunningJobs.put(event.jobId(), stages);
  }

  @Override
  public void onJobEnd(SparkListenerJobEnd event) {
    Set<Integer> stages = stagesOfRunningJobs.remove(event.jobId());
    for (int stageId : stages == null ? Collections.<Integer>emptySet() : stages) {
      if (byStage.containsKey(stageId)
          && stagesOfRunningJobs.values().stream().noneMatch(others -> others.contains(stageId))) {
        close(stageId, Integer.MAX_VALUE);
      }
    }
  }

  private void close(int stageId, int attempt) {
    byStage
        .getOrDefault(stageId, Collections.emptySet())
        .forEach(ledger -> ledger.closeAccount(stageId, attempt));
  }
}
