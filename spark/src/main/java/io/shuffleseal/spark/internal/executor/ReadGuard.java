package io.shuffleseal.spark.internal.executor;

import io.shuffleseal.spark.internal.compat.FetchFailure;
import io.shuffleseal.spark.internal.compat.SparkInternals;
import io.shuffleseal.spark.internal.config.Recovery;
import io.shuffleseal.spark.internal.rpc.Finding;
import io.shuffleseal.spark.internal.rpc.Outcome;
import io.shuffleseal.spark.internal.status.Damage;
import io.shuffleseal.spark.internal.status.ShuffleCheck;
import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.shuffle.MetadataFetchFailedException;
import org.apache.spark.shuffle.ShuffleReader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks the readers of one shuffle on one executor, and does the executor's part of recovery. */
final class ReadGuard {
  private static final Logger LOG = LoggerFactory.getLogger(ReadGuard.class);

  /** Damage that comes back this often within one task points at this executor's hardware. */
  private static final int MAX_REFETCHES = 4;

  private final ExecutorGuard executor;
  private final ShuffleCheck check;
  private final int shuffleId;
  private final int maps;
  private final Reporter reporter;
  private final AtomicLong verified = new AtomicLong();

  /** The latest array in which a reader of all maps found nothing wrong. */
  private volatile WeakReference<MapStatus[]> lastIntact = new WeakReference<>(null);

  ReadGuard(ExecutorGuard executor, ShuffleDependency<?, ?, ?> shuffle, ShuffleCheck check) {
    this.executor = executor;
    this.check = check;
    this.shuffleId = shuffle.shuffleId();
    this.maps = SparkInternals.mapCount(shuffle);
    this.reporter = new Reporter(executor, shuffle, check);
  }

  /**
   * Spark lists a reader's blocks when it builds the reader, and fetches none before {@code read}.
   * So the check comes after the building, where it covers all damage that the list can hold, and a
   * reader that fails it is simply thrown away.
   */
  <K, C> ShuffleReader<K, C> reader(BlockRange range, Supplier<ShuffleReader<K, C>> stock) {
    int refetches = 0;
    while (true) {
      MapStatus[] statuses = executor.cache.get(shuffleId);
      if (statuses == null) {
        Outcome outcome = load(stock);
        if (outcome != null) {
          recover(Collections.emptyList(), range, outcome, ++refetches);
        }
        continue;
      }
      Supplier<ShuffleReader<K, C>> built = attempt(stock);
      if (!executor.cache.stillHolds(shuffleId, statuses)) {
        continue; // A new epoch has begun, and it is not known which array Spark used.
      }

      List<Damage> damage = inspect(statuses, range);
      if (damage.isEmpty() && statuses.length == maps) {
        if (range.startMap == 0 && range.endMap >= maps && lastIntact.get() != statuses) {
          lastIntact = new WeakReference<>(statuses);
        }
        return built.get();
      }
      Outcome outcome = reporter.reportDamage(statuses, damage, lastIntact.get() == statuses);
      if (executor.settings.recovery() == Recovery.WARN) {
        return built.get();
      }
      if (executor.settings.recovery() != Recovery.FAIL) {
        executor.cache.drop(shuffleId, statuses);
      }
      recover(damage, range, outcome, ++refetches);
    }
  }

  /** Holds back a failure until it is known whether a damaged status caused it. */
  private static <T> Supplier<T> attempt(Supplier<T> build) {
    try {
      T built = build.get();
      return () -> built;
    } catch (RuntimeException | AssertionError e) {
      return () -> {
        throw e;
      };
    }
  }

  /**
   * Has Spark fetch the statuses, just as it would for this reader. Returns the driver's answer if
   * they do not decode, or else null.
   */
  @SuppressWarnings("ReturnValueIgnored") // The reader is thrown away unchecked.
  private Outcome load(Supplier<?> stock) {
    if (executor.cache instanceof StatusCache.LocalMode) {
      // Spark would read a shuffle that it does not know as one without any rows.
      throw new IllegalStateException("Shuffle " + shuffleId + " was removed while being read");
    }
    Object round = reporter.loadRound();
    try {
      Supplier<?> built = attempt(stock);
      if (executor.cache.get(shuffleId) == null) {
        built.get(); // Throws if it was the fetch that failed.
      }
      return null;
    } catch (Exception | AssertionError e) {
      FetchFailure failure = FetchFailure.of(e);
      if (failure == FetchFailure.UNREADABLE_BROADCAST) {
        reporter.reportLoad(round, Collections.emptyList());
      } else if (failure == FetchFailure.UNDECODABLE) {
        LOG.warn("The map statuses of shuffle {} do not decode", shuffleId, e);
        String symptom = "the statuses do not decode (" + e.getClass().getName() + ")";
        Outcome outcome =
            reporter.reportLoad(
                round, Collections.singletonList(Finding.brief(Finding.ALL_MAPS, symptom)));
        if (executor.settings.recovery() != Recovery.WARN) {
          return outcome;
        }
      }
      throw e;
    }
  }

  private List<Damage> inspect(MapStatus[] statuses, BlockRange range) {
    long start = System.nanoTime();
    List<Damage> damage =
        check.checkRead(
            statuses, range.startMap, range.endMap, range.startPartition, range.endPartition);
    executor.metrics.verifyNanos.inc(System.nanoTime() - start);
    executor.metrics.readersChecked.inc();
    long total = check.verified();
    executor.metrics.verified.inc(Math.max(0, total - verified.getAndAccumulate(total, Math::max)));
    return damage;
  }

  /** Returns only if fetching the statuses again is all that is left to do. */
  private void recover(List<Damage> damage, BlockRange range, Outcome outcome, int refetch) {
    Recovery recovery = executor.settings.recovery();
    if (recovery == Recovery.FAIL) {
      // Spark would answer a mere exception by running the task elsewhere.
      executor.driver.cancelStage(TaskContext.get().stageId(), outcome.evidence);
      throw new IllegalStateException(outcome.evidence);
    }
    if (recovery == Recovery.RETRY && !damage.isEmpty()) {
      Damage first = damage.get(0);
      throwUnchecked(
          new FetchFailedException(
              first.status().location(),
              shuffleId,
              first.status().mapId(),
              first.mapIndex(),
              range.startPartition,
              outcome.evidence,
              null));
    }
    if (recovery == Recovery.RETRY || outcome.needsRerun) {
      // It names no executor, so Spark blames none.
      throwUnchecked(
          new MetadataFetchFailedException(shuffleId, range.startPartition, outcome.evidence));
    }
    if (refetch > MAX_REFETCHES) {
      throw new IllegalStateException(
          "Map statuses were still damaged after "
              + MAX_REFETCHES
              + " repairs. "
              + outcome.evidence);
    }
  }

  /** Spark tells a fetch failure by its class, which is a checked exception only to Java. */
  @SuppressWarnings("unchecked")
  private static <E extends Exception> void throwUnchecked(Exception e) throws E {
    throw (E) e;
  }
}
