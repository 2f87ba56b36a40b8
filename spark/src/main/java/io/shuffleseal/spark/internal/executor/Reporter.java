package io.shuffleseal.spark.internal.executor;

import io.shuffleseal.spark.internal.compat.SparkInternals;
import io.shuffleseal.spark.internal.config.Recovery;
import io.shuffleseal.spark.internal.rpc.Finding;
import io.shuffleseal.spark.internal.rpc.Outcome;
import io.shuffleseal.spark.internal.rpc.Report;
import io.shuffleseal.spark.internal.status.Damage;
import io.shuffleseal.spark.internal.status.ShuffleCheck;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.stream.Stream;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.scheduler.MapStatus;

/**
 * Tells the driver of the damage in one shuffle's statuses, once for all the tasks that meet it.
 */
final class Reporter {
  private static final Outcome NOT_AWAITED = new Outcome(false, "");

  private final ExecutorGuard executor;
  private final ShuffleCheck check;
  private final int shuffleId;
  private final int maps;
  private final int partitions;

  /** Keyed by the damaged object. */
  private final Map<Object, Outcome> reported = new WeakHashMap<>();

  private volatile Object loadRound = new Object();

  Reporter(ExecutorGuard executor, ShuffleDependency<?, ?, ?> shuffle, ShuffleCheck check) {
    this.executor = executor;
    this.check = check;
    this.shuffleId = shuffle.shuffleId();
    this.maps = SparkInternals.mapCount(shuffle);
    this.partitions = shuffle.partitioner().numPartitions();
  }

  /** Stands for the bytes that are fetched until the next {@link #reportLoad}. */
  Object loadRound() {
    return loadRound;
  }

  synchronized Outcome reportLoad(Object round, List<Finding> findings) {
    Outcome outcome = reported.computeIfAbsent(round, unused -> send(false, findings));
    if (loadRound == round) {
      loadRound = new Object();
    }
    return outcome;
  }

  /**
   * Reports all the damage in the array, and not just what this reader met. Each rerun costs the
   * stage one of its few attempts, so they have to come together.
   */
  synchronized Outcome reportDamage(MapStatus[] statuses, List<Damage> met, boolean arrivedIntact) {
    if (met.isEmpty()) {
      String symptom = "the list has " + statuses.length + " statuses instead of " + maps;
      Finding finding = Finding.brief(Math.min(statuses.length, maps), symptom);
      return reported.computeIfAbsent(
          statuses, unused -> send(false, Collections.singletonList(finding)));
    }
    if (!met.stream().map(Damage::status).allMatch(reported::containsKey)) {
      Map<MapStatus, Finding> fresh = new LinkedHashMap<>();
      Stream.concat(met.stream(), check.verifyAll(statuses).stream())
          .filter(found -> !reported.containsKey(found.status()))
          .forEach(
              found ->
                  fresh.putIfAbsent(
                      found.status(),
                      Finding.of(found, partitions, fresh.size() < Finding.DETAILED)));
      Outcome outcome = send(arrivedIntact, new ArrayList<>(fresh.values()));
      fresh.keySet().forEach(status -> reported.put(status, outcome));
    }
    return reported.get(met.get(0).status());
  }

  private Outcome send(boolean arrivedIntact, List<Finding> findings) {
    String host = executor.env.blockManager().blockManagerId().host();
    Report report = new Report(shuffleId, executor.env.executorId(), host, arrivedIntact, findings);
    if (executor.settings.recovery() == Recovery.WARN) {
      executor.driver.reportWithoutWaiting(report);
      return NOT_AWAITED;
    }
    return executor.driver.report(report);
  }
}
