package io.shuffleseal.spark.internal.rows;

import io.shuffleseal.spark.internal.hooks.HookedScheduler;
import io.shuffleseal.spark.internal.hooks.Lineage;
import io.shuffleseal.spark.internal.journal.Incident;
import io.shuffleseal.spark.internal.journal.IncidentLine;
import io.shuffleseal.spark.internal.journal.Reporter;
import io.shuffleseal.spark.internal.rules.Cure;
import io.shuffleseal.spark.internal.rules.Rules;
import io.shuffleseal.spark.internal.status.StatusLayout;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.apache.spark.Dependency;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.scheduler.ActiveJob;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.ResultStage;
import org.apache.spark.scheduler.ResultTask;
import org.apache.spark.scheduler.ShuffleMapStage;
import org.apache.spark.scheduler.Stage;
import org.apache.spark.scheduler.Task;

/** Judges the facts of each task that succeeds. All of it runs on the scheduler's thread. */
public final class DriverRows {

  private final HookedScheduler scheduler;
  private final Rules rules;
  private final Reporter reporter;
  private final MapOutputs outputs;
  private final PlannedShuffles plans;
  private final boolean judgesSparksReruns;
  private final Map<Integer, ShuffleRows> shuffles = new HashMap<>();
  private final ReferenceQueue<ShuffleDependency<?, ?, ?>> unreachable = new ReferenceQueue<>();
  private final ResultStages results = new ResultStages();
  private final Rollbacks rollbacks;

  /** The reruns that the plugin causes are always judged, by whatever evidence there is. */
  public DriverRows(
      SparkContext context,
      HookedScheduler scheduler,
      Rules rules,
      Reporter reporter,
      MapOutputs outputs,
      PlannedShuffles plans,
      boolean judgesSparksReruns) {
    this.scheduler = scheduler;
    this.rules = rules;
    this.reporter = reporter;
    this.outputs = outputs;
    this.plans = plans;
    this.judgesSparksReruns = judgesSparksReruns;
    this.rollbacks =
        new Rollbacks(context, scheduler, rules, reporter, outputs, shuffles.values(), results);
  }

  /** Notes the shuffles of a new job, and tells its tasks which rows to hash. */
  public void submitting(RDD<?> last, ShuffleDependency<?, ?, ?> written, Properties properties) {
    for (Reference<?> gone; (gone = unreachable.poll()) != null; ) {
      shuffles.remove(((ShuffleRows) gone).id);
    }
    Set<ShuffleDependency<?, ?, ?>> ofJob = new LinkedHashSet<>();
    for (RDD<?> rdd : Lineage.ancestry(Collections.singleton(last))) {
      for (Dependency<?> dependency : Lineage.dependenciesOf(rdd)) {
        if (dependency instanceof ShuffleDependency) {
          ofJob.add((ShuffleDependency<?, ?, ?>) dependency);
        }
      }
    }
    if (written != null) {
      ofJob.add(written);
    }
    Exchanges exchanges =
        ofJob.isEmpty() ? null : PlannedShuffles.unlessUnreadable(() -> new Exchanges(properties));
    StringBuilder orders = new StringBuilder();
    for (ShuffleDependency<?, ?, ?> dependency : ofJob) {
      ShuffleRows shuffle =
          shuffles.computeIfAbsent(
              dependency.shuffleId(),
              id ->
                  new ShuffleRows(
                      dependency,
                      plans.of(dependency, exchanges == null ? null : exchanges.of(id)),
                      unreachable));
      shuffle.isSharedWithOtherJob |=
          exchanges != null && exchanges.isSharedWithOtherJob(shuffle.id);
      orders.append(DigestOrders.entry(shuffle.id, shuffle.repeatability.digestOrder));
    }
    if (orders.length() > 0 && properties != null) {
      properties.setProperty(DigestOrders.PROPERTY, orders.toString());
    }
  }

  public void jobsChanged(List<ActiveJob> active) {
    results.retain(active);
  }

  /** Spark is about to keep this task's result, unless this aborts its stage or refuses it. */
  public void taskSucceeded(Stage stage, Task<?> task, Object result, long[] numbers) {
    TaskFacts facts = TaskFacts.decode(numbers);
    if (stage instanceof ShuffleMapStage) {
      ShuffleRows shuffle = shuffles.get(((ShuffleMapStage) stage).shuffleDep().shuffleId());
      if (shuffle != null && result instanceof MapStatus) {
        mapSucceeded(stage, shuffle, task, (MapStatus) result, facts);
      }
    } else if (((ResultStage) stage).activeJob().isDefined()) {
      resultSucceeded(((ResultStage) stage).activeJob().get(), (ResultTask<?, ?>) task, facts);
    }
  }

  private void mapSucceeded(
      Stage stage, ShuffleRows shuffle, Task<?> task, MapStatus status, TaskFacts facts) {
    int mapIndex = task.partitionId();
    if (task.epoch() < shuffle.outputsValidFrom) {
      outputs.refuse(shuffle.id, status);
      return;
    }
    MapFacts written = facts.written;
    written.sparksChecksum = StatusLayout.rowChecksumOf(status);
    MapFacts earlier = shuffle.outputs[mapIndex];
    boolean isDuplicate = outputs.has(shuffle.id, mapIndex);
    if (earlier != null && !hasSameCounts(shuffle, earlier, written)) {
      if (isDuplicate && rules.intervenes() && judgesSparksReruns) {
        // A straggler or a speculative copy. Readers may have the first output, so that stays.
        outputs.refuse(shuffle.id, status);
        return;
      }
      shuffle.countsValidFrom = outputs.newEpoch();
      judgeRerun(stage, shuffle, mapIndex, earlier, written, status);
    }
    shuffle.outputs[mapIndex] = written;
    shuffle.account.keep(mapIndex, task.epoch(), facts.reads);
    if (!isDuplicate && outputs.count(shuffle.id) == shuffle.outputs.length - 1) {
      if (settle(stage, shuffle.account, shuffle)) {
        shuffle.wasRecomputed = false;
      } else {
        outputs.refuse(shuffle.id, status);
      }
    }
  }

  /** PySpark's rows are counted in batches, whose number depends on the order of the rows. */
  private static boolean hasSameCounts(ShuffleRows shuffle, MapFacts earlier, MapFacts rerun) {
    ShuffleDependency<?, ?, ?> dependency = shuffle.get();
    return earlier.hasSameBytesAs(rerun)
        || (earlier.hasSameRowsAs(rerun)
            && earlier.rows == rerun.rows
            && dependency != null
            && !RowDigest.isBatched(dependency));
  }

  private void judgeRerun(
      Stage stage,
      ShuffleRows shuffle,
      int mapIndex,
      MapFacts earlier,
      MapFacts written,
      MapStatus status) {
    boolean isOurs = outputs.isRerunByUs(shuffle.id, mapIndex);
    Repeatability.Difference difference = shuffle.repeatability.compare(earlier, written);
    if (difference == Repeatability.Difference.NONE || !(isOurs || judgesSparksReruns)) {
      return;
    }
    // Where rows are counted, the account shows whether such a partition has had a reader.
    boolean hasUnplannedRows =
        !written.isCounted
            && difference == Repeatability.Difference.MAY_BE_HARMFUL
            && Arrays.stream(outputs.emptyWhenPlanned(shuffle.id))
                .anyMatch(partition -> status.getSizeForBlock(partition) != 0);
    rollbacks.judge(
        new Rerun(shuffle, mapIndex, difference, stage.name(), isOurs), stage, hasUnplannedRows);
  }

  private void resultSucceeded(ActiveJob job, ResultTask<?, ?> task, TaskFacts facts) {
    if (job.finished()[task.outputId()]) {
      return;
    }
    ResultRows rows = results.of(job);
    for (Rerun rerun : new ArrayList<>(rows.rerunsByEpoch.tailMap(task.epoch(), false).values())) {
      rollbacks.judgeLateResult(rerun, job);
      if (!scheduler.activeJobs().contains(job)) {
        return;
      }
    }
    results.delivered(job, task.partitionId());
    rows.account.keep(task.outputId(), task.epoch(), facts.reads);
    if (job.numFinished() == job.numPartitions() - 1) {
      settle(job.finalStage(), rows.account, null);
    }
  }

  /**
   * Balances the reads of a stage whose last task has succeeded.
   *
   * @param written the shuffle that the stage writes, or null
   * @return whether the stage's results can count
   */
  private boolean settle(Stage stage, Account account, ShuffleRows written) {
    for (Map.Entry<Integer, Account.Reads> reads : account.byShuffle().entrySet()) {
      ShuffleRows source = shuffles.get(reads.getKey());
      if (source == null) {
        continue;
      }
      Balance balance = Balance.of(source, outputs.emptyWhenPlanned(source.id), reads.getValue());
      reporter.account(source.id, stage.id(), balance.verdict, balance.reason);
      if (balance.symptom != null && cureImbalance(stage, source, written, balance.symptom)) {
        return false;
      }
    }
    return true;
  }

  /** Returns whether it has discarded the stage's results. */
  private boolean cureImbalance(
      Stage stage, ShuffleRows source, ShuffleRows written, String symptom) {
    Descendants made = rollbacks.descendantsOf(source);
    Cure cure =
        rules.cureOfImbalance(
            written != null && made.cached.isEmpty(), written != null && written.wasRecomputed);
    Incident incident = new Incident();
    incident.subject = "rows";
    incident.shuffleId = source.id;
    incident.stageId = stage.id();
    incident.symptom = symptom;
    if (cure == Cure.FAIL) {
      incident.remark =
          "the shuffle's output is discarded, so another run computes it anew"
              + (made.cached.isEmpty() ? "" : "; first unpersist what was cached from it");
    }
    String evidence = reporter.record(incident, cure, cure.description, IncidentLine::ofRows);
    if (cure == Cure.WARN) {
      return false;
    }
    long epoch = outputs.newEpoch();
    outputs.unregisterAll(source.id, evidence);
    if (written != null) {
      written.wasRecomputed = cure == Cure.RECOMPUTE;
      rollbacks.rollBack(written, epoch, evidence);
    }
    made.dropCachedPartitions();
    if (cure == Cure.FAIL) {
      scheduler.abort(stage, evidence + Rollbacks.warningOfOutput(stage));
    }
    return true;
  }
}
