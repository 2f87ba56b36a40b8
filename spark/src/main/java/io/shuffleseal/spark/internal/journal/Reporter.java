package io.shuffleseal.spark.internal.journal;

import io.shuffleseal.spark.internal.config.Metrics;
import io.shuffleseal.spark.internal.rules.Cure;
import java.util.Locale;
import java.util.function.BiFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records incidents and accounts: in the driver's log, the journal and the metrics. */
public final class Reporter {
  private static final Logger LOG = LoggerFactory.getLogger(Reporter.class);

  private final Journal journal;
  private final Metrics metrics;

  public Reporter(Journal journal, Metrics metrics) {
    this.journal = journal;
    this.metrics = metrics;
  }

  /**
   * Completes an incident with its cure, and records it.
   *
   * @param inWords one of {@link IncidentLine}'s methods
   * @return its line in the log
   */
  public String record(
      Incident incident,
      Cure cure,
      String description,
      BiFunction<Incident, String, String> inWords) {
    incident.cure = cure.name().toLowerCase(Locale.ROOT);
    incident.cureDescription = description;
    String[] line = {incident.symptom};
    journal.record(incident, context -> line[0] = inWords.apply(incident, context));
    LOG.warn("{}", line[0]);
    count(cure, incident.statuses);
    return line[0];
  }

  /** Records how a stage's reads of a shuffle have balanced. The reason may be null. */
  public void account(int shuffleId, int stageId, String verdict, String reason) {
    journal.account(shuffleId, stageId, verdict, reason);
    if (verdict.equals("balanced")) {
      metrics.readsBalanced.inc();
    } else {
      (verdict.equals("unbalanced") ? metrics.readsUnbalanced : metrics.readsUndecided).inc();
    }
  }

  private void count(Cure cure, int incidents) {
    switch (cure) {
      case TOLERATE:
        return; // Nothing is damaged, and operators alert on that counter.
      case REFETCH:
        metrics.healedByRefetch.inc(incidents);
        break;
      case RESTORE:
      case REBUILD:
      case UNMERGE:
        metrics.healedByRebuild.inc(incidents);
        break;
      case RERUN:
      case RETRY:
      case RECOMPUTE:
      case ROLLBACK:
      case NEW_EPOCH:
        metrics.healedByRerun.inc(incidents);
        break;
      default:
        break;
    }
    metrics.damaged.inc(incidents);
  }
}
