package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.blocks.BlockRepair;
import io.shuffleseal.spark.internal.hooks.HookedShuffleStatus;
import io.shuffleseal.spark.internal.hooks.Watcher;
import io.shuffleseal.spark.internal.rpc.Delivery;
import io.shuffleseal.spark.internal.rpc.Manifest;
import io.shuffleseal.spark.internal.rules.Excuses;
import io.shuffleseal.spark.internal.status.Damage;
import io.shuffleseal.spark.internal.status.ShuffleCheck;
import io.shuffleseal.spark.internal.status.Tags;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.MapOutputStatistics;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.MergeStatus;
import org.apache.spark.storage.BlockManagerId;
import scala.Tuple2;

/**
 * Finds damage in the driver's record of one shuffle, on Spark's own threads. It never waits for
 * another JVM: that is left to the {@link Healer}.
 */
final class GuardedShuffle implements Watcher {
  final int id;
  final HookedShuffleStatus record;
  final ShuffleCheck check;
  final MapSlots maps;
  final MergeSlots merges;
  final Editions editions = new Editions();
  final Healer healer;
  final Excuses excuses = new Excuses();

  /** Only for the healer's rounds. */
  final BlockRepair blocks;

  final int partitions;

  private final DriverGuard driver;
  private final AtomicLong caseChanges = new AtomicLong();

  /** Why the shuffle is not guarded after all, or null. */
  private volatile String unguardedBecause;

  private volatile boolean isRefused;

  /** The partitions that had no data when AQE first asked for the sizes, or null until then. */
  volatile int[] emptyWhenPlanned;

  /** The tasks up to this id have written to shuffle servers that were given up since. */
  private long lastDoubtfulTask = -1;

  /** Without a {@code check}, it has to be {@link #giveUp given up} at once. */
  GuardedShuffle(
      DriverGuard driver, HookedShuffleStatus record, int id, int partitions, ShuffleCheck check) {
    this.driver = driver;
    this.record = record;
    this.id = id;
    this.partitions = partitions;
    this.check = check;
    this.maps = new MapSlots(record, check, intervenes());
    this.merges = new MergeSlots(record, intervenes());
    this.healer = new Healer(driver, this);
    this.blocks = new BlockRepair(driver.rules, driver.reporter, new BadOutputs(driver, this));
  }

  /** Stops guarding the shuffle. Unless the operator tolerates that, its jobs fail. */
  void giveUp(String why) {
    Optional<String> refusal = driver.protection.cannotProtect("shuffle " + id, why);
    isRefused = refusal.isPresent();
    unguardedBecause = refusal.orElse(why);
    refusal.ifPresent(reason -> driver.cancelWriterOf(id, reason));
  }

  private boolean isGuarded() {
    return unguardedBecause == null;
  }

  @Override
  public boolean intervenes() {
    return driver.rules.intervenes();
  }

  @Override
  public void arriving(int mapIndex, MapStatus status) {
    if (isGuarded() && !driver.isStampedByWriter(status)) {
      long start = System.nanoTime();
      Optional<String> obstacle = check.adopt(status, mapIndex);
      driver.metrics.stampNanos.inc(System.nanoTime() - start);
      if (obstacle.isPresent()) {
        giveUp(
            "the statuses of the shuffle manager " + driver.managerName() + " " + obstacle.get());
      } else {
        driver.metrics.stamped.inc();
      }
    }
  }

  @Override
  public void arrived(int mapIndex, MapStatus status) {
    excuses.arrived(mapIndex);
    if (isGuarded()) {
      long start = System.nanoTime();
      noteChange(maps.arrived(mapIndex, status));
      if (status.mapId() >= 0 && status.mapId() <= lastDoubtfulTask) {
        maps.withdraw(mapIndex);
      }
      driver.metrics.verifyNanos.inc(System.nanoTime() - start);
    }
  }

  @Override
  public void removed(int mapIndex) {
    noteChange(maps.removed(mapIndex));
  }

  @Override
  public void moved(long mapId, BlockManagerId location) {
    maps.moved(mapId, location);
  }

  @Override
  public void fillHoles(int startMap, int endMap) {
    noteChange(isGuarded() && maps.open(maps.holes(startMap, endMap)));
  }

  @Override
  public void merged(int partition, MergeStatus status) {
    merges.merged(partition, status);
  }

  @Override
  public void serialized(byte[] statuses) {
    editions.note(statuses, () -> Tags.digest(maps.tags()));
  }

  @Override
  public void serializedMerges(byte[] statuses) {
    editions.note(statuses, () -> Tags.digest(merges.tags()));
  }

  @Override
  public MapStatus[] shown(MapStatus[] live) {
    return maps.shown();
  }

  /**
   * AQE gives no task to partitions whose sizes add up to 0, so no reader would meet the damage.
   * Summing can take seconds. The check comes after it, and so sees damage done meanwhile too.
   */
  @Override
  public MapOutputStatistics plan(Supplier<MapOutputStatistics> sum) {
    long changesBefore = caseChanges.get();
    MapOutputStatistics statistics = sum.get();
    if (!isGuarded()) {
      return statistics;
    }
    long start = System.nanoTime();
    boolean isIntact =
        record.reading(
            live -> check.verifyAll(live).isEmpty() && maps.holes(0, live.length).isEmpty());
    driver.metrics.verifyNanos.inc(System.nanoTime() - start);
    if (!isIntact) {
      examine();
    }
    // Another thread may have found the damage that the sum met, and have healed it since.
    if (caseChanges.get() != changesBefore) {
      statistics = sum.get();
    }
    // While an output is missing, a partition may only seem to be empty.
    if (emptyWhenPlanned == null
        && record.numAvailableMapOutputs() == record.mapStatuses().length) {
      long[] sizes = statistics.bytesByPartitionId();
      emptyWhenPlanned = IntStream.range(0, sizes.length).filter(p -> sizes[p] == 0).toArray();
    }
    return statistics;
  }

  /** Verifies a copy of the array, so that Spark does not wait for the lock meanwhile. */
  @Override
  public void examine() {
    if (!isGuarded()) {
      return;
    }
    long start = System.nanoTime();
    Tuple2<MapStatus[], int[]> copy =
        record.reading(live -> new Tuple2<>(live.clone(), maps.tags()));
    List<Damage> damage = check.verifyRange(copy._1(), copy._2(), 0, copy._1().length);
    record.edit(
        () -> {
          noteChange(maps.open(damage));
          noteChange(merges.examine());
        });
    driver.metrics.verifyNanos.inc(System.nanoTime() - start);
  }

  @Override
  public void close() {
    healer.close();
  }

  /** Has Spark forget all the shuffle's output, and what tasks up to this id may yet report. */
  void withdrawAll(long lastTaskId) {
    record.edit(
        () -> {
          lastDoubtfulTask = Math.max(lastDoubtfulTask, lastTaskId);
          IntStream.range(0, record.mapStatuses().length).forEach(maps::withdraw);
        });
    driver.tracker.unregisterAllMapAndMergeOutput(id);
  }

  /**
   * Whatever was handed out before a case opened or closed may have its damage, or its stand-in.
   */
  private void noteChange(boolean haveCasesChanged) {
    if (haveCasesChanged) {
      caseChanges.incrementAndGet();
      editions.spoil();
      healer.wake();
    }
  }

  /** Goes with Spark's reply to an executor. */
  Delivery deliver(Object reply) {
    Manifest manifest = newManifest();
    editions.describe(Manifest.parts(reply), manifest);
    return new Delivery(reply, manifest);
  }

  /** For readers in this JVM: a copy of the array, or {@code earlier} if that is still one. */
  Delivery lend(Delivery earlier) {
    return record.reading(
        live -> {
          if (earlier != null && Arrays.equals(live, (MapStatus[]) earlier.reply)) {
            return earlier;
          }
          Manifest manifest = newManifest();

          manifest.digest = Tags.digest(maps.tags());
          return new Delivery(live.clone(), manifest);
        });
  }

  private Manifest newManifest() {
    Manifest manifest = new Manifest();
    manifest.shuffleId = id;
    manifest.maps = record.mapStatuses().length;
    manifest.partitions = partitions;
    manifest.unguardedBecause = unguardedBecause;
    manifest.isRefused = isRefused;
    manifest.rerunBecause = record.reading(live -> maps.awaitsRerun() ? healer.evidence() : null);
    return manifest;
  }
}
