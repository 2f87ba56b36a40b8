package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.ledger.Discrepancy;
import io.shuffleseal.spark.internal.ledger.Discrepancy.Kind;
import io.shuffleseal.spark.internal.ledger.MapFact;
import io.shuffleseal.spark.internal.ledger.NativeLedger;
import io.shuffleseal.spark.internal.ledger.ReadFact;
import io.shuffleseal.spark.internal.ledger.Standing;
import io.shuffleseal.spark.internal.rpc.Ruling;
import io.shuffleseal.spark.internal.rules.Cure;
import io.shuffleseal.spark.internal.rules.Reply;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Passes one shuffle's facts to the ledger's rules. It does nothing until a map has sent one. Its
 * monitor comes after the lock of the shuffle's record, so it takes no such lock itself.
 */
final class ShuffleLedger {
  /** What only Java has to know of an open account. */
  private static final class Reader {
    final List<ReadingStage> attempts = new ArrayList<>();
    ReadingStage stage;
    long lastTaskId;
    boolean wasRecomputed;
    boolean hasStoppedEarly;
  }

  private final DriverGuard driver;
  private final GuardedShuffle shuffle;

  /** By map id, until Spark registers that attempt. */
  private final Map<Long, MapFact> unregistered = new HashMap<>();

  /** By map index, with push-based shuffle. */
  private final Map<Integer, long[]> firstPushed = new HashMap<>();

  private final Map<Integer, Reader> readers = new HashMap<>();
  private NativeLedger rules;
  private boolean isClosed;
  private boolean hasCausedRerun;

  ShuffleLedger(DriverGuard driver, GuardedShuffle shuffle) {
    this.driver = driver;
    this.shuffle = shuffle;
  }

  synchronized void wrote(MapFact fact) {
    if (isClosed) {
      return;
    }
    if (rules == null) {
      rules = new NativeLedger(shuffle.record.mapStatuses().length, shuffle.partitions);
    }
    unregistered.put(fact.mapId, fact);
    if (shuffle.record.mergeStatuses().length > 0) {
      long[] first = firstPushed.computeIfAbsent(fact.mapIndex, unused -> fact.numbers());
      if (!Arrays.equals(first, fact.numbers())) {
        // A merged block may hold either attempt's rows, whichever Spark registers.
        rules.wrote(fact.mapIndex, null, false);
      }
    }
  }

  synchronized void arrived(int mapIndex, long mapId) {
    if (rules != null) {
      rules.wrote(mapIndex, unregistered.remove(mapId), hasCausedRerun);
    }
  }

  /** Whatever Spark reruns of this shuffle from now on is taken to be our doing. */
  synchronized void noteOurRerun() {
    hasCausedRerun = true;
  }

  synchronized int generation() {
    return rules == null ? 0 : rules.generation();
  }

  synchronized void planned(long[] sizes) {
    if (rules != null) {
      rules.planned(IntStream.range(0, sizes.length).filter(p -> sizes[p] == 0).toArray());
    }
  }

  CompletableFuture<Ruling> read(ReadFact fact) {
    // Outside the monitor, since it takes the task scheduler's lock.
    ReadingStage stage =
        needsToBegin(fact)
            ? ReadingStage.find(driver.context, fact.stageId, fact.stageAttempt, shuffle.id)
            : null;
    return settle(fact, stage);
  }

  private synchronized boolean needsToBegin(ReadFact fact) {
    return rules != null && !rules.hasBegun(fact.stageId, fact.stageAttempt);
  }

  private synchronized CompletableFuture<Ruling> settle(ReadFact fact, ReadingStage stage) {
    if (stage != null && needsToBegin(fact)) {
      Reader opened = readers.computeIfAbsent(fact.stageId, unused -> new Reader());
      int[] replaced = stage.replacedTasks(opened.attempts);
      rules.begin(fact.stageId, fact.stageAttempt, replaced, stage.areAllTasks, stage.writes);
      opened.attempts.add(stage);
      opened.stage = stage;
      driver.accounts.opened(fact.stageId, this);
    }
    Reader reader = readers.get(fact.stageId);
    if (reader == null) {
      return CompletableFuture.completedFuture(Ruling.FINE);
    }
    reader.lastTaskId = Math.max(reader.lastTaskId, fact.taskId);
    reader.hasStoppedEarly |= !fact.isComplete;
    Discrepancy found = fact.isComplete ? rules.read(fact) : null;
    if (found == null) {
      return CompletableFuture.completedFuture(Ruling.FINE);
    }
    if (found.kind == Kind.SUPERSEDED) {
      // In turn, so that Spark does not retry the stage before its outputs are withdrawn.
      Reply reply = driver.rules.intervenes() ? Reply.RETRY_STAGE : Reply.READ_ON;
      return shuffle.healer.inTurn(() -> new Ruling(reply, shuffle.healer.evidence()));
    }
    boolean canRollBack = reader.stage.writes >= 0 && reader.stage.cachedRdds.isEmpty();
    Cure cure =
        found.kind == Kind.MIXED
            ? driver.rules.cureOfMix(canRollBack, found.isHarmful())
            : driver.rules.cureOfImbalance(canRollBack, reader.wasRecomputed);
    reader.wasRecomputed |= cure == Cure.RECOMPUTE;
    if (cure.reply() != Reply.READ_ON) {
      rules.discard(fact.stageId);
    }
    Rollback rollback =
        new Rollback(driver, shuffle, fact.stageId, reader.stage, reader.lastTaskId, found, cure);
    return shuffle.healer.inTurn(rollback::run);
  }

  /** Unless a later attempt of the stage has begun. */
  synchronized void closeAccount(int stageId, int attempt) {
    if (!readers.containsKey(stageId)) {
      return;
    }
    Standing standing = rules.close(stageId, attempt);
    if (standing == Standing.INCOMPLETE && readers.get(stageId).hasStoppedEarly) {
      standing = Standing.STOPPED_EARLY;
    }
    // An unbalanced one was recorded when it was found.
    if (standing != null && standing != Standing.UNBALANCED) {
      driver.accounts.record(shuffle.id, stageId, standing);
    }
    if (!rules.hasBegun(stageId, 0)) {
      readers.remove(stageId);
      driver.accounts.closed(stageId, this);
    }
  }

  synchronized void close() {
    new ArrayList<>(readers.keySet()).forEach(stageId -> closeAccount(stageId, Integer.MAX_VALUE));
    if (rules != null) {
      rules.free();
      rules = null;
    }
    isClosed = true;
  }
}
