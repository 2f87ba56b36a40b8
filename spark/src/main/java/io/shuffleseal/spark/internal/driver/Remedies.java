package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.blocks.Sealing;
import io.shuffleseal.spark.internal.rpc.ExecutorLink;
import io.shuffleseal.spark.internal.rules.Budget;
import io.shuffleseal.spark.internal.rules.Progress.Result;
import io.shuffleseal.spark.internal.rules.Situation;
import io.shuffleseal.spark.internal.rules.Step;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;

/**
 * Takes the steps that the rules choose, and charges them to the budget. An instance serves one
 * round of healing, and waits only once for an executor or a service that does not answer.
 */
final class Remedies {
  private static final String SILENT_EXECUTOR =
      "the executor that holds its output does not answer";

  private final Roster roster;
  private final BlockManager blockManager;
  private final int shuffleId;
  private final int partitions;
  private final Budget budget;
  private final boolean areBlocksSealed;
  private final Set<BlockManagerId> silentExecutors = new HashSet<>();
  private final Set<BlockManagerId> silentServices = new HashSet<>();

  Remedies(DriverGuard driver, int shuffleId, int partitions, Budget budget) {
    this.roster = driver.roster;
    this.blockManager = driver.env.blockManager();
    this.shuffleId = shuffleId;
    this.partitions = partitions;
    this.budget = budget;
    this.areBlocksSealed = driver.sealsBlocks();
  }

  /** Where the output of a case's map can be had. */
  Situation situationOf(Case each) {
    String executorId = each.lookedAt.location().executorId();
    Situation situation = new Situation();
    situation.indexBytes = indexBytes();
    situation.hasExecutor = roster.linkTo(executorId).isPresent();
    // Fallback storage and remote shuffle services put made-up hosts into a location.
    situation.hasService =
        blockManager.externalShuffleServiceEnabled() && roster.hasJoined(executorId);
    return situation;
  }

  Result apply(Step remedy, Case each) {
    long start = System.nanoTime();
    try {
      if (remedy == Step.RESTORE) {
        each.intact = each.receipt.restore(each.damage.status).orElse(null);
        return each.intact == null ? Result.REFUTED : Result.VOUCHED;
      }
      BlockManagerId location = each.lookedAt.location();
      return remedy == Step.READ_INDEX ? readIndex(each, location) : stream(each, location);
    } finally {
      budget.spend(0, System.nanoTime() - start);
    }
  }

  private Result readIndex(Case each, BlockManagerId location) {
    Optional<ExecutorLink> executor = roster.linkTo(location.executorId());
    if (!executor.isPresent() || silentExecutors.contains(location)) {
      return failed(each, Result.UNANSWERED, SILENT_EXECUTOR);
    }
    byte[] index;
    try {
      Duration patience = Duration.ofNanos(budget.patienceNanos());
      index = executor.get().indexFile(shuffleId, each.receipt.mapId, patience);
    } catch (Exception e) {
      silentExecutors.add(location);
      return failed(each, Result.UNANSWERED, SILENT_EXECUTOR);
    }
    budget.spend(index.length, 0);
    if (index.length != indexBytes()) {
      return failed(each, Result.REFUTED, "its executor has no whole index file under this map id");
    }
    LongBuffer offsets = ByteBuffer.wrap(index).asLongBuffer();
    long[] lengths = new long[partitions];
    for (int partition = 0; partition < partitions; partition++) {
      lengths[partition] = offsets.get(partition + 1) - offsets.get(partition);
    }
    return rebuild(each, lengths);
  }

  private Result stream(Case each, BlockManagerId service) {
    if (silentServices.contains(service)) {
      return failed(each, Result.UNANSWERED, new BlockMeter.NoAnswerException(null).getMessage());
    }
    BlockMeter meter = new BlockMeter(budget);
    try {
      return rebuild(
          each,
          meter.measure(
              blockManager.blockStoreClient(), service, shuffleId, each.receipt.mapId, partitions));
    } catch (BlockMeter.NoAnswerException e) {
      silentServices.add(service);
      return failed(each, Result.UNANSWERED, e.getMessage());
    } catch (IOException e) {
      return failed(each, Result.REFUTED, e.getMessage());
    } finally {
      budget.spend(meter.streamed(), 0);
    }
  }

  private Result rebuild(Case each, long[] lengths) {
    if (areBlocksSealed) {
      Sealing.subtractTrailers(lengths);
    }
    each.intact = each.receipt.rebuild(lengths).orElse(null);
    return each.intact == null
        ? failed(each, Result.REFUTED, "the map's output does not match the stamp")
        : Result.VOUCHED;
  }

  private static Result failed(Case each, Result result, String obstacle) {
    each.obstacle = obstacle;
    return result;
  }

  private long indexBytes() {
    return (partitions + 1L) * Long.BYTES;
  }
}
