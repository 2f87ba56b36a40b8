package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.config.Settings;
import io.shuffleseal.spark.internal.rpc.Answer;
import io.shuffleseal.spark.internal.rpc.Report;
import io.shuffleseal.spark.internal.rules.Budget;
import io.shuffleseal.spark.internal.rules.Cure;
import io.shuffleseal.spark.internal.rules.Situation;
import io.shuffleseal.spark.internal.rules.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries out the rules for one shuffle. Its rounds run one after another on the plugin's threads,
 * so it needs no lock of its own, and a slow round holds up no other shuffle.
 */
final class Healer {
  private static final Logger LOG = LoggerFactory.getLogger(Healer.class);

  private final DriverGuard driver;
  private final GuardedShuffle shuffle;
  private final AtomicBoolean isWaking = new AtomicBoolean();
  private CompletableFuture<?> lastRound = CompletableFuture.completedFuture(null);
  private volatile boolean hasWoken;
  private volatile boolean isClosing;
  private volatile String evidence;

  // Only for the rounds.
  private final List<Case> unconcluded = new ArrayList<>();
  private Budget budget;

  Healer(DriverGuard driver, GuardedShuffle shuffle) {
    this.driver = driver;
    this.shuffle = shuffle;
    this.evidence = "Damaged map status in shuffle " + shuffle.id;
  }

  /**
   * Starts on the open cases, without waiting. It stops short of a rerun. That has to start from a
   * reader's fetch failure, for only then does Spark roll back an indeterminate stage's consumers.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // A failure is logged.
  void wake() {
    hasWoken = true;
    if (isWaking.compareAndSet(false, true)) {
      inTurn(
          () -> {
            isWaking.set(false);
            try (IncidentLog log = newLog(null)) {
              pursueCases(log, false);
            }
            return null;
          });
    }
  }

  /** Records the incidents of the cases that still wait for a reader. */
  void close() {
    isClosing = true;
    if (hasWoken) {
      wake();
    }
  }

  /** The first line of the latest round that had an incident. */
  String evidence() {
    return evidence;
  }

  void setEvidence(String line) {
    evidence = line;
  }

  /** Done when the rounds so far are. */
  synchronized CompletableFuture<?> idle() {
    return lastRound;
  }

  CompletableFuture<Answer> answer(Report report) {
    return inTurn(() -> heal(report));
  }

  private Answer heal(Report report) {
    Triage triage = new Triage(driver, shuffle, report);
    try (IncidentLog log = newLog(report)) {
      triage.locate(log);
      pursueCases(log, true);
    }
    // Only now, so that other readers do not fail the stage while rebuilds are under way.
    boolean needsRerun = shuffle.record.locked(this::withdraw);
    if (needsRerun) {
      driver.tracker.incrementEpoch();
    }
    return triage.answer(needsRerun, evidence);
  }

  private boolean withdraw() {
    if (shuffle.merges.hasDamage() && driver.rules.cureOfMerge().givesUpOutput()) {
      shuffle.editions.spoil();
      shuffle.merges.withdraw();
    }
    return shuffle.maps.withdraw();
  }

  private void pursueCases(IncidentLog log, boolean readerWaits) {
    shuffle.record.locked(shuffle.merges::takeFresh).stream()
        .forEach(partition -> log.addMerge(partition, driver.rules.cureOfMerge()));
    unconcluded.addAll(shuffle.record.locked(shuffle.maps::takeFresh));
    if (unconcluded.isEmpty()) {
      return;
    }
    // The cases that are open together share one budget, however many rounds they take.
    budget = budget == null ? driver.settings.newBudget() : budget;
    Remedies remedies = new Remedies(driver, shuffle.id, shuffle.check.partitions(), budget);
    try {
      unconcluded.forEach(each -> pursue(each, remedies, log, readerWaits));
    } finally {
      unconcluded.removeIf(each -> each.cure != null);
    }
    if (unconcluded.isEmpty()) {
      budget = null;
    } else {
      LOG.warn(
          "{} damaged map statuses of shuffle {} cannot be rebuilt yet: {}. The first reader will"
              + " have it tried again.",
          unconcluded.size(),
          shuffle.id,
          unconcluded.get(0).obstacle);
    }
  }

  private void pursue(Case each, Remedies remedies, IncidentLog log, boolean readerWaits) {
    if (readerWaits) {
      each.progress.askAgain();
    }
    while (true) {
      boolean isOpen = catchUp(each);
      Situation situation = remedies.situationOf(each);
      situation.readerWaits = readerWaits;
      situation.wantsDetail = log.wantsDetail();
      Step step = driver.rules.next(each.progress, situation, budget);
      if (step == Step.AWAIT_READER) {
        return;
      }
      if (step != Step.CONCLUDE) {
        each.progress.record(step, remedies.apply(step, each));
      } else if (!isOpen || putInPlace(each)) {
        each.cure = driver.rules.cureOf(each.progress);
        log.addOwn(each, each.cure == Cure.RERUN ? whyRerun(each, isOpen, situation) : null);
        return;
      }
    }
  }

  /** Notes what has happened to a case's map meanwhile. Returns whether the case is still open. */
  private boolean catchUp(Case each) {
    if (each.lookedAt != each.receipt.address()) {
      each.lookedAt = each.receipt.address();
      each.progress.outputMoved();
    }
    if (isClosing) {
      each.progress.abandon();
    }
    boolean isOpen =
        shuffle.record.reading(live -> shuffle.maps.caseOf(each.damage.mapIndex)) == each;
    if (!isOpen) {
      each.progress.supersede();
    }
    return isOpen;
  }

  /** Returns false if Spark has just closed the case, which changes its cure. */
  private boolean putInPlace(Case each) {
    Cure cure = driver.rules.cureOf(each.progress);
    if (cure != Cure.RESTORE && cure != Cure.REBUILD) {
      return true;
    }
    return shuffle.record.locked(
        () -> {
          shuffle.editions.spoil();
          return shuffle.maps.replace(each);
        });
  }

  private String whyRerun(Case each, boolean isOpen, Situation situation) {
    if (!isOpen) {
      return "Spark had already given up its output";
    }
    if (!each.receipt.canVouch()) {
      return "it cannot be rebuilt: there is no stamp to check the result against";
    }
    if (!budget.allows(situation.indexBytes)) {
      return "rebuilds have used up " + Settings.REBUILD_BYTES + " or " + Settings.REBUILD_TIME;
    }
    return "it cannot be rebuilt: "
        + (each.obstacle == null ? "no live executor holds its output" : each.obstacle);
  }

  private IncidentLog newLog(Report report) {
    return new IncidentLog(driver, shuffle, report, this::setEvidence);
  }

  /** Never throws, since the scheduler's thread comes here. */
  synchronized <T> CompletableFuture<T> inTurn(Supplier<T> round) {
    CompletableFuture<T> next =
        lastRound.handleAsync((earlier, failure) -> timed(round), driver.recoveryThreads);
    lastRound = next;
    return next;
  }

  private <T> T timed(Supplier<T> round) {
    long start = System.nanoTime();
    try {
      return round.get();
    } catch (RuntimeException e) {
      LOG.error(
          "Healing shuffle {} failed; its next reader will have it tried again", shuffle.id, e);
      throw e;
    } finally {
      driver.metrics.recoveryNanos.inc(System.nanoTime() - start);
    }
  }
}
