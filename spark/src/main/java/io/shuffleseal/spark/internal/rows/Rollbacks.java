package io.shuffleseal.spark.internal.rows;

import static java.util.stream.Collectors.toList;

import io.shuffleseal.spark.internal.hooks.HookedScheduler;
import io.shuffleseal.spark.internal.journal.Incident;
import io.shuffleseal.spark.internal.journal.IncidentLine;
import io.shuffleseal.spark.internal.journal.Reporter;
import io.shuffleseal.spark.internal.rules.Cure;
import io.shuffleseal.spark.internal.rules.Rules;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.ActiveJob;
import org.apache.spark.scheduler.ResultStage;
import org.apache.spark.scheduler.Stage;

/**
 * The rule for a rerun that differs. Every stage that has kept results of the earlier attempt is
 * rolled back, with all that was made from it. Where that cannot be done, the job goes on only if
 * the mix is shown to be harmless, and otherwise fails.
 */
final class Rollbacks {
  private static final String CURE =
      "Make the rows repeatable: repartition by columns that do not change, draw random keys and"
          + " ids from a hash of such columns, or checkpoint or write out the rows before the"
          + " shuffle";

  private final SparkContext context;
  private final HookedScheduler scheduler;
  private final Rules rules;
  private final Reporter reporter;
  private final MapOutputs outputs;
  private final Collection<ShuffleRows> shuffles;
  private final ResultStages results;

  /** The collection is a view of all the shuffles that are known. */
  Rollbacks(
      SparkContext context,
      HookedScheduler scheduler,
      Rules rules,
      Reporter reporter,
      MapOutputs outputs,
      Collection<ShuffleRows> shuffles,
      ResultStages results) {
    this.context = context;
    this.scheduler = scheduler;
    this.rules = rules;
    this.reporter = reporter;
    this.outputs = outputs;
    this.shuffles = shuffles;
    this.results = results;
  }

  Descendants descendantsOf(ShuffleRows shuffle) {
    return new Descendants(shuffle, shuffles, scheduler, context);
  }

  /**
   * To be called before Spark registers the rerun's output.
   *
   * @param hasUnplannedRows it has rows in a partition that AQE may have given no reader
   */
  void judge(Rerun rerun, Stage stage, boolean hasUnplannedRows) {
    ShuffleRows shuffle = rerun.shuffle;
    // No reader can start between two reruns of one stage attempt.
    List<Integer> attempt = Arrays.asList(stage.id(), stage.latestInfo().attemptNumber());
    if (attempt.equals(shuffle.judgedAttempt)
        && rerun.difference.compareTo(shuffle.judgedDifference) <= 0
        && !hasUnplannedRows) {
      return;
    }
    shuffle.judgedAttempt = attempt;
    shuffle.judgedDifference = rerun.difference;
    if (shuffle.jobOfRollbacks != stage.firstJobId()) {
      shuffle.jobOfRollbacks = stage.firstJobId();
      shuffle.rollbacks = 0;
    }

    Descendants made = descendantsOf(shuffle);
    List<ActiveJob> withResults =
        made.resultJobs.stream().filter(results::hasDelivered).collect(toList());
    String obstacle = made.obstacle().orElse(null);
    if (hasUnplannedRows) {
      obstacle = "AQE has planned the query by the sizes of the earlier attempt";
    } else if (obstacle == null && shuffle.rollbacks >= Rules.MAX_ROLLBACKS) {
      obstacle = "the job does not converge: it was rolled back " + shuffle.rollbacks + " times";
    }
    List<Stage> doomed = new ArrayList<>();
    withResults.forEach(job -> doomed.add(job.finalStage()));
    if (obstacle != null) {
      doomed.add(stage);
    } else if (!doomed.isEmpty()) {
      obstacle = "the job's last stage has kept results of the earlier attempt";
    }

    long epoch = outputs.newEpoch();
    made.resultJobs.forEach(job -> results.of(job).rerunsByEpoch.put(epoch, rerun));
    boolean hasKept =
        obstacle != null
            || !made.cached.isEmpty()
            || made.shuffles.stream().anyMatch(each -> outputs.count(each.id) > 0);
    if (hasKept) {
      shuffle.rollbacks++;
      cure(rerun, made, obstacle, doomed, epoch);
    } else if (rules.intervenes()) {
      // Tasks that have read the earlier attempt may still be running.
      made.shuffles.forEach(each -> each.outputsValidFrom = epoch);
    }
  }

  /** For a task of a job's last stage that started before a rerun, and ends after it. */
  void judgeLateResult(Rerun rerun, ActiveJob job) {
    cure(
        rerun,
        descendantsOf(rerun.shuffle),
        "a task of the job's last stage has finished with the earlier attempt",
        Collections.singletonList(job.finalStage()),
        outputs.newEpoch());
  }

  /** Has Spark compute all of a shuffle again. */
  void rollBack(ShuffleRows shuffle, long epoch, String evidence) {
    shuffle.outputsValidFrom = epoch;
    shuffle.account.clear();
    outputs.unregisterAll(shuffle.id, evidence);
  }

  /** What a user must know before repeating a job whose last stage has run in part. */
  static String warningOfOutput(Stage stage) {
    boolean hasStarted =
        stage instanceof ResultStage && stage.latestInfo().submissionTime().isDefined();
    return hasStarted
        ? " If the tasks of \""
            + stage.name()
            + "\" publish as they go, as foreach, JDBC and committers that publish at task commit"
            + " do, part of the output is out already, and must be removed before another run."
        : "";
  }

  private void cure(
      Rerun rerun, Descendants made, String obstacle, List<Stage> doomed, long epoch) {
    boolean isHarmless = rerun.difference.isHarmless(made.isReadOnce);
    Cure cure = rules.cureOfMix(obstacle == null, isHarmless);
    Incident incident = new Incident();
    incident.subject = "rows";
    incident.shuffleId = rerun.shuffle.id;
    incident.mapIndex = rerun.mapIndex;
    incident.symptom = rerun.symptom();
    incident.stageId = made.resultJobs.isEmpty() ? null : made.resultJobs.get(0).finalStage().id();
    if (cure == Cure.FAIL && !isHarmless && obstacle != null) {
      String why = rerun.shuffle.repeatability.explain(rerun.difference);
      incident.remark = obstacle + ", and " + why + ". " + CURE;
    }
    String evidence = reporter.record(incident, cure, cure.description, IncidentLine::ofRows);
    if (cure == Cure.TOLERATE || cure == Cure.WARN) {
      made.resultJobs.forEach(job -> results.of(job).tolerated(rerun));
      return;
    }
    // A job that fails must leave nothing either that a later one could mix with the rerun.
    made.shuffles.forEach(each -> rollBack(each, epoch, evidence));
    made.dropCachedPartitions();
    if (cure == Cure.FAIL) {
      String warning =
          made.resultJobs.stream()
              .map(job -> warningOfOutput(job.finalStage()))
              .collect(Collectors.joining());
      List<Stage> failing = doomed.isEmpty() ? scheduler.writersOf(rerun.shuffle.id) : doomed;
      failing.forEach(each -> scheduler.abort(each, evidence + warning));
    }
  }
}
