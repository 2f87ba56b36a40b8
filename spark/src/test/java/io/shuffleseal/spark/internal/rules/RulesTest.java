package io.shuffleseal.spark.internal.rules;

import static java.util.Arrays.asList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.internal.rules.Origin.Served;
import io.shuffleseal.spark.internal.rules.Progress.Result;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One example of each rule. */
class RulesTest {
  private final Situation now = new Situation();
  private Rules rules = new Rules(Recovery.REPAIR);
  private Progress progress = new Progress(true);
  private Budget budget = new Budget(1_000, 1_000);

  RulesTest() {
    now.hasExecutor = true;
    now.hasService = true;
    now.indexBytes = 100;
  }

  /** The steps that the rules choose, up to the first that is no remedy. */
  private List<Step> steps(Result... results) {
    List<Step> steps = new ArrayList<>();
    for (Result result : results) {
      steps.add(rules.next(progress, now, budget));
      progress.record(steps.get(steps.size() - 1), result);
    }
    steps.add(rules.next(progress, now, budget));
    return steps;
  }

  @Test
  void restoreThatWorksEndsTheLadder() {
    assertEquals(asList(Step.RESTORE, Step.CONCLUDE), steps(Result.VOUCHED));
    assertEquals(Cure.RESTORE, rules.cureOf(progress));
  }

  @Test
  void serviceIsAskedOnlyIfTheExecutorIsSilent() {
    assertEquals(
        asList(Step.RESTORE, Step.READ_INDEX, Step.STREAM_OUTPUT, Step.CONCLUDE),
        steps(Result.REFUTED, Result.UNANSWERED, Result.VOUCHED));
    assertEquals(Cure.REBUILD, rules.cureOf(progress));

    progress = new Progress(true);
    assertEquals(
        asList(Step.RESTORE, Step.READ_INDEX, Step.CONCLUDE),
        steps(Result.REFUTED, Result.REFUTED));
    assertEquals(Cure.RERUN, rules.cureOf(progress));
  }

  @Test
  void silentSourcesAreAskedAgainForTheFirstReader() {
    assertEquals(
        Step.AWAIT_READER, steps(Result.REFUTED, Result.UNANSWERED, Result.UNANSWERED).get(3));
    now.readerWaits = true;
    progress.askAgain();
    assertEquals(
        asList(Step.READ_INDEX, Step.STREAM_OUTPUT, Step.CONCLUDE),
        steps(Result.UNANSWERED, Result.UNANSWERED));
    assertEquals(Cure.RERUN, rules.cureOf(progress));
  }

  @Test
  void outputThatHasMovedIsLookedForInItsNewHome() {
    steps(Result.REFUTED, Result.REFUTED);
    progress.outputMoved();
    assertEquals(asList(Step.READ_INDEX, Step.CONCLUDE), steps(Result.VOUCHED));
  }

  @Test
  void statusWithoutASealIsRerunAtOnce() {
    progress = new Progress(false);
    assertEquals(asList(Step.CONCLUDE), steps());
    assertEquals(Cure.RERUN, rules.cureOf(progress));
  }

  @Test
  void restoreNeedsTimeButNoBytes() {
    budget = new Budget(0, 1);
    assertEquals(asList(Step.RESTORE, Step.CONCLUDE), steps(Result.REFUTED));
    progress = new Progress(true);
    budget = new Budget(1_000, 1);
    budget.spend(0, 1);
    assertEquals(asList(Step.CONCLUDE), steps());
  }

  @Test
  void outputThatSparkGaveUpIsRerunEvenIfItWasRebuilt() {
    steps(Result.VOUCHED);
    progress.supersede();
    assertEquals(Cure.RERUN, rules.cureOf(progress));
  }

  @Test
  void shuffleThatGoesUnreadNeedsNoCure() {
    progress.abandon();
    assertEquals(asList(Step.CONCLUDE), steps());
    assertEquals(Cure.NONE, rules.cureOf(progress));
  }

  @ParameterizedTest
  @CsvSource({"RETRY, RETRY", "FAIL, FAIL", "WARN, WARN"})
  void otherModesLookOnlyToNameThePartitionsAndMoveNoData(Recovery recovery, Cure cure) {
    rules = new Rules(recovery);
    assertEquals(asList(Step.CONCLUDE), steps());
    now.wantsDetail = true;
    assertEquals(
        asList(Step.RESTORE, Step.READ_INDEX, Step.CONCLUDE),
        steps(Result.REFUTED, Result.UNANSWERED));
    assertEquals(
        asList(cure, cure, cure),
        asList(rules.cureOf(progress), rules.cureOfCopy(), rules.cureOfMerge()));
  }

  @ParameterizedTest
  @CsvSource({
    // recovery, was damage, needs a rerun, refetches so far
    "REPAIR, true,  false, 3, REFETCH",
    "REPAIR, true,  false, 4, FAIL_TASK",
    "REPAIR, true,  true,  4, RETRY_STAGE",
    "REPAIR, false, false, 4, READ_ON",
    "RETRY,  true,  false, 0, RETRY_STAGE",
    "RETRY,  false, false, 0, REFETCH",
    "FAIL,   true,  false, 0, STOP",
    "FAIL,   false, false, 0, REFETCH",
    "WARN,   true,  true,  0, READ_ON",
    "WARN,   false, false, 0, READ_ON"
  })
  void readersReply(Recovery recovery, boolean damage, boolean rerun, int refetches, Reply reply) {
    assertEquals(reply, new Rules(recovery).reply(damage, rerun, refetches));
  }

  @ParameterizedTest
  @CsvSource({
    // passed before, was spoiled, what the driver serves
    "true,  true,  ,          EXECUTOR_CACHE,    false",
    "false, true,  ,          KNOWN,             false",
    "false, false, DAMAGED,   SERIALIZED_CACHE,  true",
    "false, false, BROADCAST, BROADCAST_OR_COPY, true",
    "false, false, INTACT,    FETCHED_COPY,      false",
    "false, false, GONE,      FETCHED_COPY,      false"
  })
  void originOfACopysDamage(
      boolean passed, boolean spoiled, Served served, Origin origin, boolean spoils) {
    assertEquals(origin, Rules.originOf(passed, spoiled, () -> served));
    assertEquals(spoils, origin.spoilsServedBytes());
  }

  @Test
  void onlyRetryBlamesTheWriterAndNeverForALocation() {
    assertTrue(new Rules(Recovery.RETRY).blamesWriter(false));
    assertFalse(new Rules(Recovery.RETRY).blamesWriter(true));
    assertFalse(rules.blamesWriter(false));
  }

  @ParameterizedTest
  @CsvSource({
    // recovery, can roll back, was recomputed before or is harmful, imbalance, mix
    "REPAIR, true,  false, RECOMPUTE, ROLLBACK",
    "REPAIR, true,  true,  FAIL,      ROLLBACK",
    "REPAIR, false, false, FAIL,      TOLERATE",
    "REPAIR, false, true,  FAIL,      FAIL",
    "RETRY,  true,  false, RECOMPUTE, ROLLBACK",
    "RETRY,  false, false, FAIL,      TOLERATE",
    "FAIL,   true,  false, FAIL,      FAIL",
    "FAIL,   false, false, FAIL,      FAIL",
    "WARN,   true,  true,  WARN,      WARN"
  })
  void curesOfTheLedgersFindings(
      Recovery recovery, boolean canRollBack, boolean isWorse, Cure imbalance, Cure mix) {
    assertEquals(imbalance, new Rules(recovery).cureOfImbalance(canRollBack, isWorse));
    assertEquals(mix, new Rules(recovery).cureOfMix(canRollBack, !isWorse));
  }

  @ParameterizedTest
  @CsvSource({
    // recovery, earlier bad outputs of the map, the cure, a reader's reply, a map task's with
    // retries
    "REPAIR, 0, RERUN, RETRY_STAGE, FAIL_TASK",
    "REPAIR, 2, RERUN, RETRY_STAGE, FAIL_TASK",
    "REPAIR, 3, FAIL,  STOP,        STOP",
    "RETRY,  0, RETRY, RETRY_STAGE, FAIL_TASK",
    "FAIL,   0, FAIL,  STOP,        STOP",
    "WARN,   9, WARN,  READ_ON,     READ_ON"
  })
  void curesOfABadBlock(Recovery recovery, int earlier, Cure cure, Reply reader, Reply writer) {
    Rules rules = new Rules(recovery);
    assertEquals(cure, rules.cureOfBlock(earlier));
    assertEquals(reader, rules.replyToBlock(cure, false));
    assertEquals(writer, rules.replyToBlock(cure, true));
  }
}
