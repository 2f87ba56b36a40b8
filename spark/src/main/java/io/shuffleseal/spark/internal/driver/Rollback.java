package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.journal.Incident;
import io.shuffleseal.spark.internal.ledger.Discrepancy;
import io.shuffleseal.spark.internal.ledger.Discrepancy.Kind;
import io.shuffleseal.spark.internal.ledger.Standing;
import io.shuffleseal.spark.internal.rpc.Ruling;
import io.shuffleseal.spark.internal.rules.Cure;
import io.shuffleseal.spark.internal.rules.Reply;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out the cure of one of the ledger's findings, as a round of the shuffle's healer. */
final class Rollback {
  private static final Logger LOG = LoggerFactory.getLogger(Rollback.class);

  private final DriverGuard driver;
  private final GuardedShuffle shuffle;
  private final int stageId;
  private final ReadingStage stage;
  private final long lastTaskId;
  private final Discrepancy found;
  private final Cure cure;
  private final long foundAt = System.nanoTime();

  /** The tasks up to {@code lastTaskId} may have been told that their rows are fine. */
  Rollback(
      DriverGuard driver,
      GuardedShuffle shuffle,
      int stageId,
      ReadingStage stage,
      long lastTaskId,
      Discrepancy found,
      Cure cure) {
    this.driver = driver;
    this.shuffle = shuffle;
    this.stageId = stageId;
    this.stage = stage;
    this.lastTaskId = lastTaskId;
    this.found = found;
    this.cure = cure;
  }

  Ruling run() {
    // First, while the scheduler can still say which stage wrote the shuffle.
    String evidence = record();
    if (cure.reply() == Reply.STOP) {
      driver.cancelStage(stageId, evidence);
    }
    if (cure.reply() != Reply.READ_ON) {
      discardResults();
    }
    return new Ruling(cure.reply(), evidence);
  }

  /** Nothing that was made from the doubtful rows may serve a later attempt, or a later job. */
  private void discardResults() {
    boolean isMix = found.kind == Kind.MIXED;
    if (!isMix) {
      shuffle.withdrawAll(-1, true);
    }
    driver
        .shuffle(stage.writes)
        .ifPresent(written -> written.withdrawAll(lastTaskId, !isMix || found.isHarmful()));
    // Without waiting: the reader holds the lock of the block that it is filling.
    stage.cachedRdds.forEach(rdd -> driver.env.blockManager().master().removeRdd(rdd, false));
  }

  private String record() {
    Incident incident = new Incident();
    incident.subject = "rows";
    incident.shuffleId = shuffle.id;
    incident.stageId = stageId;
    incident.symptom = found.symptom();
    incident.cure = cure.name().toLowerCase(Locale.ROOT);
    incident.cureDescription = cure.description;
    incident.remark = cure == Cure.FAIL ? advice() : null;
    incident.millis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - foundAt);
    driver.journal.record(
        incident, context -> shuffle.healer.setEvidence(IncidentLine.ofRows(incident, context)));
    String line = shuffle.healer.evidence();
    LOG.warn("{}", line);
    if (found.kind != Kind.MIXED) {
      driver.accounts.record(shuffle.id, stageId, Standing.UNBALANCED);
    }
    if (cure.reply() == Reply.RETRY_STAGE) {
      driver.metrics.healedByRerun.inc();
    }
    driver.metrics.damaged.inc();
    return line;
  }

  private String advice() {
    String again =
        found.kind == Kind.MIXED
            ? "run the action again, and make the map's rows repeatable"
            : "run the action again, which computes the shuffle anew";
    return stage.cachedRdds.isEmpty()
        ? again
        : again + "; first unpersist the RDDs " + stage.cachedRdds;
  }
}
