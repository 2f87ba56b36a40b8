package io.shuffleseal.spark.internal.rules;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.internal.rules.Progress.Result;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Seeded outbreaks of damage in a made-up world, healed as the driver does: in two rounds. */
class RulesPropertyTest {
  private static final long INDEX_BYTES = 1_608;
  private static final long RESTORE_NANOS = 2_000;
  private static final long ANSWER_NANOS = 500_000;

  private enum Source {
    ABSENT,
    SILENT,
    SILENT_AT_FIRST,
    ANSWERS
  }

  /** The truth about one damaged status, and what became of it. */
  private static final class Victim {
    boolean hasSeal = true;
    boolean areSizesIntact;
    boolean isOutputIntact = true;
    Source executor = Source.ANSWERS;
    Source service = Source.ABSENT;
    long outputBytes;
    Progress progress;
    Cure cure;
    int remedies;

    static Victim random(SplittableRandom random) {
      Victim victim = new Victim();
      victim.hasSeal = random.nextInt(8) > 0;
      victim.areSizesIntact = random.nextInt(4) == 0;
      victim.isOutputIntact = random.nextInt(4) > 0;
      victim.executor = Source.values()[random.nextInt(4)];
      victim.service = Source.values()[random.nextInt(4)];
      victim.outputBytes = random.nextInt(100_000);
      return victim;
    }

    boolean canBeSaved() {
      boolean answers =
          executor.compareTo(Source.SILENT) > 0 || service.compareTo(Source.SILENT) > 0;
      return hasSeal && (areSizesIntact || (isOutputIntact && answers));
    }
  }

  private static final class Outbreak {
    final Rules rules;
    final Budget budget;
    long bytes;
    long nanos;
    boolean hasStreamed;

    Outbreak(Recovery recovery, long maxBytes, long maxNanos, List<Victim> victims) {
      rules = new Rules(recovery);
      budget = new Budget(maxBytes, maxNanos);
      victims.forEach(victim -> victim.progress = new Progress(victim.hasSeal));
      victims.forEach(victim -> pursue(victim, false));
      victims.stream().filter(it -> it.cure == null).forEach(victim -> pursue(victim, true));
    }

    private void pursue(Victim victim, boolean readerWaits) {
      victim.progress.askAgain();
      Situation now = new Situation();
      now.readerWaits = readerWaits;
      now.wantsDetail = true;
      now.hasExecutor = victim.executor != Source.ABSENT;
      now.hasService = victim.service != Source.ABSENT;
      now.indexBytes = INDEX_BYTES;
      Step step = rules.next(victim.progress, now, budget);
      while (step != Step.CONCLUDE && step != Step.AWAIT_READER) {
        assertTrue(++victim.remedies <= 5, "a restore, and each source in each round");
        victim.progress.record(step, apply(step, victim, readerWaits));
        step = rules.next(victim.progress, now, budget);
      }
      victim.cure = step == Step.CONCLUDE ? rules.cureOf(victim.progress) : null;
    }

    private Result apply(Step remedy, Victim victim, boolean isSecondRound) {
      if (remedy == Step.RESTORE) {
        spend(0, RESTORE_NANOS);
        return victim.areSizesIntact ? Result.VOUCHED : Result.REFUTED;
      }
      boolean streams = remedy == Step.STREAM_OUTPUT;
      hasStreamed |= streams;
      Source source = streams ? victim.service : victim.executor;
      assertTrue(source != Source.ABSENT);
      if (source == Source.SILENT || (source == Source.SILENT_AT_FIRST && !isSecondRound)) {
        // A silent source is waited for once in a round, so most calls take no time.
        spend(0, Math.min(ANSWER_NANOS, budget.patienceNanos()));
        return Result.UNANSWERED;
      }
      boolean fits = !streams || victim.outputBytes <= budget.bytes();
      spend(
          streams ? Math.min(victim.outputBytes, budget.bytes()) : INDEX_BYTES,
          Math.min(ANSWER_NANOS, budget.nanos()));
      return fits && victim.isOutputIntact ? Result.VOUCHED : Result.REFUTED;
    }

    private void spend(long spentBytes, long spentNanos) {
      bytes += spentBytes;
      nanos += spentNanos;
      budget.spend(spentBytes, spentNanos);
    }
  }

  private static List<Victim> randomVictims(SplittableRandom random) {
    List<Victim> victims = new ArrayList<>();
    for (int left = random.nextInt(1, 50); left > 0; left--) {
      victims.add(Victim.random(random));
    }
    return victims;
  }

  private static boolean isSaved(Victim victim) {
    return victim.cure == Cure.RESTORE || victim.cure == Cure.REBUILD;
  }

  @Test
  void withAmpleBudgetRepairRerunsJustWhatCannotBeSaved() {
    for (int seed = 0; seed < 500; seed++) {
      List<Victim> victims = randomVictims(new SplittableRandom(seed));
      new Outbreak(Recovery.REPAIR, Long.MAX_VALUE, Long.MAX_VALUE, victims);
      for (Victim victim : victims) {
        Cure saved = victim.areSizesIntact ? Cure.RESTORE : Cure.REBUILD;
        assertEquals(victim.canBeSaved() ? saved : Cure.RERUN, victim.cure, "seed " + seed);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void everyStatusGetsItsModesCureWithinAnyBudget(Recovery recovery) {
    for (int seed = 0; seed < 500; seed++) {
      SplittableRandom random = new SplittableRandom(seed);
      long maxBytes = random.nextLong(1L << random.nextInt(24));
      long maxNanos = 1 + random.nextLong(1L << random.nextInt(28));
      List<Victim> victims = randomVictims(random);
      Outbreak outbreak = new Outbreak(recovery, maxBytes, maxNanos, victims);
      assertTrue(outbreak.bytes <= maxBytes, "seed " + seed);
      assertTrue(outbreak.nanos < maxNanos + RESTORE_NANOS, "seed " + seed);
      for (Victim victim : victims) {
        if (recovery == Recovery.REPAIR) {
          assertTrue(isSaved(victim) ? victim.canBeSaved() : victim.cure == Cure.RERUN);
        } else {
          assertEquals(recovery.name(), victim.cure.name());
          assertFalse(outbreak.hasStreamed);
        }
      }
    }
  }

  @Test
  void floodOfDamageEndsInRerunsWhenTheTimeIsUp() {
    List<Victim> victims = new ArrayList<>();
    while (victims.size() < 200_000) {
      victims.add(new Victim());
    }
    long minute = TimeUnit.MINUTES.toNanos(1);
    Outbreak outbreak = new Outbreak(Recovery.REPAIR, 1L << 30, minute, victims);
    assertEquals((double) minute, (double) outbreak.nanos, RESTORE_NANOS);
    assertEquals(
        200_000 - (double) minute / (RESTORE_NANOS + ANSWER_NANOS),
        (double) victims.stream().filter(victim -> victim.cure == Cure.RERUN).count(),
        1);
  }
}
