package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.Verdict;
import io.shuffleseal.spark.internal.compat.HookedShuffleStatus;
import io.shuffleseal.spark.internal.config.Recovery;
import io.shuffleseal.spark.internal.rpc.Finding;
import io.shuffleseal.spark.internal.rpc.Outcome;
import io.shuffleseal.spark.internal.rpc.Report;
import io.shuffleseal.spark.internal.status.Damage;
import io.shuffleseal.spark.internal.status.ShuffleCheck;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.storage.BlockManagerId;

/**
 * The driver's part of protecting one shuffle: the check before AQE plans, and the ladder of
 * refetch, rebuild and rerun. Its monitor is held while it waits for executors, so the scheduler's
 * thread never takes it.
 */
final class ShuffleHealer implements UnaryOperator<MapStatus[]> {
  private final DriverGuard driver;
  private final HookedShuffleStatus<ShuffleHealer> shuffle;
  private final ShuffleCheck check;
  private final Recovery recovery;
  private final int shuffleId;
  private final int partitions;

  /** Damaged statuses of the driver's that have had their incident and their try at a rebuild. */
  private final Set<MapStatus> diagnosed = Collections.newSetFromMap(new WeakHashMap<>());

  /**
   * For each map whose damage may have been handed out, the executors that have met it. The first
   * report from any other executor is an echo of that incident, and not a new one.
   */
  private final Map<Integer, Set<String>> witnesses = new HashMap<>();

  /**
   * Statuses removed for a rerun. That can happen just after the scheduler has found the shuffle
   * complete, and AQE would take the gap for a map without any data.
   */
  private final Map<Integer, MapStatus> withdrawn = new ConcurrentHashMap<>();

  private String evidence;
  private long examinedEpoch = -1;

  ShuffleHealer(
      DriverGuard driver, HookedShuffleStatus<ShuffleHealer> shuffle, int id, int partitions) {
    this.driver = driver;
    this.shuffle = shuffle;
    this.check = new ShuffleCheck(id, partitions, driver.settings.algorithm());
    this.recovery = driver.settings.recovery();
    this.shuffleId = id;
    this.partitions = partitions;
    this.evidence = "Damaged map status in shuffle " + id;
  }

  /**
   * Returns the statuses for AQE to plan from. It gives no task to partitions whose total size
   * reads 0, so a damaged status counts as having data everywhere; the readers then meet it. Runs
   * on the scheduler's thread.
   */
  @Override
  public MapStatus[] apply(MapStatus[] statuses) {
    long start = System.nanoTime();
    List<Damage> damage = check.verifyAll(statuses);
    driver.metrics.verifyNanos.inc(System.nanoTime() - start);
    driver.metrics.verified.inc(statuses.length);
    if (!damage.isEmpty()) {
      driver.inBackground(() -> healBeforeReaders(damage));
    }
    Map<Integer, MapStatus> suspects = new HashMap<>(withdrawn);
    suspects.keySet().removeIf(mapIndex -> statuses[mapIndex] != null);
    damage.forEach(found -> suspects.put(found.mapIndex(), found.status()));
    if (suspects.isEmpty() || recovery == Recovery.WARN) {
      return statuses;
    }
    MapStatus[] shown = statuses.clone();
    suspects.forEach((mapIndex, status) -> shown[mapIndex] = check.standIn(status));
    return shown;
  }

  /**
   * Stops short of a rerun. That has to start from a reader's fetch failure, for only then does
   * Spark roll back the consumers of an indeterminate stage.
   */
  private synchronized void healBeforeReaders(List<Damage> damage) {
    TrueLengths lengths = driver.trueLengths();
    try (IncidentLog log = newLog()) {
      for (Damage found : damage) {
        diagnose(found, lengths, log);
      }
      evidence = log.firstLine().orElse(evidence);
    }
  }

  synchronized Outcome heal(Report report) {
    List<Damage> atDriver = new ArrayList<>();
    List<Finding> inCopy = new ArrayList<>();
    if (report.findings.isEmpty()) {
      atDriver.addAll(examineBroadcast());
    }
    for (Finding finding : report.findings) {
      List<Damage> own = ownDamage(finding.mapIndex);
      atDriver.addAll(own);
      if (own.isEmpty() && !isEcho(report, finding.mapIndex)) {
        inCopy.add(finding);
      } else if (!own.isEmpty() && finding.mapIndex == Finding.ALL_MAPS) {
        handedOut(Finding.ALL_MAPS, report);
      }
    }

    boolean needsRerun = false;
    try (IncidentLog log = newLog()) {
      if (!inCopy.isEmpty()) {
        healCopy(report, inCopy, log);
      }
      TrueLengths lengths = driver.trueLengths();
      for (Damage found : atDriver) {
        diagnose(found, lengths, log);
        witnessesOf(found.mapIndex()).add(report.executorId);
      }
      // Only now, so that other readers do not fail the stage while rebuilds are under way.
      for (Damage found : atDriver) {
        needsRerun |= heals() && withdraw(found);
      }
      evidence = log.firstLine().orElse(evidence);
    }
    if (needsRerun) {
      driver.tracker.incrementEpoch();
    }
    return new Outcome(needsRerun, evidence);
  }

  private List<Damage> ownDamage(int mapIndex) {
    if (mapIndex == Finding.ALL_MAPS) {
      return check.verifyAll(shuffle.copyOfStatuses());
    }
    MapStatus own = shuffle.statusOf(mapIndex);
    Optional<Damage> damage = own == null ? Optional.empty() : check.verify(own, mapIndex);
    return damage.map(Collections::singletonList).orElse(Collections.emptyList());
  }

  /**
   * Spark destroys a broadcast whenever an output is lost, and every executor that was reading it
   * then fails. So that is no incident, and is looked into only once per epoch.
   */
  private List<Damage> examineBroadcast() {
    long epoch = driver.tracker.getEpoch();
    if (epoch == examinedEpoch) {
      return Collections.emptyList();
    }
    examinedEpoch = epoch;
    if (heals()) {
      shuffle.dropSerializedStatuses();
    }
    return ownDamage(Finding.ALL_MAPS);
  }

  /** Step 3. */
  private boolean withdraw(Damage damage) {
    withdrawn.put(damage.mapIndex(), damage.status());
    boolean removed = shuffle.remove(damage.mapIndex(), damage.status());
    if (!removed) {
      withdrawn.remove(damage.mapIndex());
    }
    return removed;
  }

  private boolean isEcho(Report report, int mapIndex) {
    if (report.executorId.equals(driver.env.executorId())) {
      return true; // Local mode has no copies: this status was the driver's, and is dealt with.
    }
    return !report.arrivedIntact
        && witnesses.containsKey(mapIndex)
        && witnessesOf(mapIndex).add(report.executorId);
  }

  private void handedOut(int mapIndex, Report first) {
    witnesses.put(mapIndex, new HashSet<>(Collections.singleton(first.executorId)));
  }

  private Set<String> witnessesOf(int mapIndex) {
    return witnesses.computeIfAbsent(mapIndex, unused -> new HashSet<>());
  }

  /** Step 1, for damage that the driver's own statuses do not have. */
  private void healCopy(Report report, List<Finding> findings, IncidentLog log) {
    String executor = "executor " + report.executorId + " on host " + report.host;
    Optional<MapStatus[]> served = report.arrivedIntact ? Optional.empty() : servedStatuses();
    if (heals()) {
      shuffle.dropSerializedStatuses();
    }
    for (Finding finding : findings) {
      String place;
      if (report.arrivedIntact) {
        place = "in the cache of " + executor;
      } else {
        boolean servedDamaged = served.isPresent() && isDamaged(served.get(), finding.mapIndex);
        place =
            servedDamaged
                ? "in the driver's serialized cache"
                : "in the copy fetched by " + executor;
        if (servedDamaged || !served.isPresent()) {
          handedOut(finding.mapIndex, report);
        }
      }
      MapStatus own = shuffle.statusOf(finding.mapIndex);
      log.add(finding, place, own, own, cureOr(Cure.REFETCH), "");
    }
  }

  private Optional<MapStatus[]> servedStatuses() {
    try {
      return shuffle.decodeSerializedStatuses(driver.env.conf());
    } catch (Exception undecodable) {
      return Optional.of(new MapStatus[0]);
    }
  }

  private boolean isDamaged(MapStatus[] statuses, int mapIndex) {
    if (mapIndex == Finding.ALL_MAPS) {
      return statuses.length == 0;
    }
    return mapIndex >= statuses.length
        || (statuses[mapIndex] != null && check.verify(statuses[mapIndex], mapIndex).isPresent());
  }

  /** Step 2, for the driver's own status. Other modes rebuild it just to name the partitions. */
  private void diagnose(Damage damage, TrueLengths lengths, IncidentLog log) {
    MapStatus damaged = damage.status();
    if (!diagnosed.add(damaged)) {
      return;
    }
    int mapIndex = damage.mapIndex();
    MapStatus rebuilt = null;
    String obstacle = "";
    try {
      if (recovery == Recovery.REPAIR || log.wantsDetail()) {
        rebuilt = rebuild(damage, lengths);
      }
    } catch (IOException | RuntimeException e) {
      obstacle = "it cannot be rebuilt: " + (e instanceof IOException ? e.getMessage() : e);
    }
    if (recovery == Recovery.REPAIR
        && rebuilt != null
        && !shuffle.replace(mapIndex, damaged, rebuilt)) {
      obstacle = "Spark had already given up its output";
    }
    Cure cure = cureOr(obstacle.isEmpty() ? Cure.REBUILD : Cure.RERUN);

    witnesses.put(mapIndex, new HashSet<>());
    Finding finding = Finding.of(damage, partitions, log.wantsDetail());
    log.add(
        finding,
        "in the driver's memory",
        damaged,
        rebuilt,
        cure,
        cure == Cure.RERUN ? obstacle : "");
  }

  private MapStatus rebuild(Damage damage, TrueLengths lengths) throws IOException {
    if (damage.verdict() == Verdict.NO_STAMP || damage.verdict() == Verdict.DAMAGED_STAMP) {
      throw new IOException("there is no stamp to check the result against");
    }
    MapStatus damaged = damage.status();
    return check
        .rebuild(damaged, damage.mapIndex(), readLengths(damaged, lengths))
        .orElseThrow(() -> new IOException("the map's output does not match the stamp"));
  }

  private long[] readLengths(MapStatus status, TrueLengths lengths) throws IOException {
    while (true) {
      BlockManagerId location = status.location();
      try {
        return lengths.read(location, shuffleId, status.mapId(), partitions);
      } catch (IOException e) {
        // Decommissioning may have just moved the output.
        if (location.equals(status.location())) {
          throw e;
        }
      }
    }
  }

  private boolean heals() {
    return recovery == Recovery.REPAIR || recovery == Recovery.RETRY;
  }

  private Cure cureOr(Cure repair) {
    switch (recovery) {
      case RETRY:
        return Cure.RETRY;
      case FAIL:
        return Cure.FAIL;
      case WARN:
        return Cure.WARN;
      default:
        return repair;
    }
  }

  private IncidentLog newLog() {
    return new IncidentLog(driver.metrics, shuffleId, partitions);
  }
}
