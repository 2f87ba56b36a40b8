package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.journal.Incident;
import io.shuffleseal.spark.internal.journal.IncidentLine;
import io.shuffleseal.spark.internal.rpc.Finding;
import io.shuffleseal.spark.internal.rpc.Report;
import io.shuffleseal.spark.internal.rules.Cure;
import io.shuffleseal.spark.internal.rules.Origin;
import io.shuffleseal.spark.internal.status.Receipt;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.storage.BlockManagerId;

/**
 * Records the incidents of one round of healing, one for each damaged status, in the log, the
 * journal and the metrics. After the first few it only sums them up: a flood of events would make
 * Spark drop its own.
 */
final class IncidentLog implements AutoCloseable {

  private static final String DRIVERS_MEMORY = "in the driver's memory";

  private final DriverGuard driver;
  private final GuardedShuffle shuffle;
  private final Report report;
  private final Consumer<String> firstLine;
  private final long startedAt = System.nanoTime();
  private final Map<Cure, Incident> summaries = new EnumMap<>(Cure.class);
  private int detailed;

  /** The report is null if no reader has started the round. */
  IncidentLog(
      DriverGuard driver, GuardedShuffle shuffle, Report report, Consumer<String> firstLine) {
    this.driver = driver;
    this.shuffle = shuffle;
    this.report = report;
    this.firstLine = firstLine;
  }

  /** Whether the next incident still gets a line and an event of its own. */
  boolean wantsDetail() {
    return detailed < Finding.DETAILED;
  }

  /** The remark says why no cheaper cure would do, and may be null. */
  void addOwn(Case each, String remark) {
    Finding finding = Finding.of(each.damage, shuffle.check.partitions(), wantsDetail());
    String place = each.receipt.arrivedIntact ? DRIVERS_MEMORY : "before it reached the driver";
    Incident incident = newIncident(finding, place, each.openedAt);
    incident.remark = remark;
    describeMap(incident, finding, each.receipt, each.intact);
    add(incident, each.cure);
  }

  void addMerge(int partition, Cure cure) {
    add(newIncident(Finding.ofMerge(partition), DRIVERS_MEMORY, startedAt), cure);
  }

  /** All the findings of the report. */
  void addCopy(Origin origin, Cure cure) {
    Incident incident = null;
    for (Finding finding : report.findings) {
      incident = newIncident(finding, placeOf(origin), startedAt);
      if (!finding.isMerge) {
        describeOwnMap(incident, finding);
      }
      add(incident, cure);
    }
    if (report.unlisted > 0) {
      sumUp(incident, cure, report.unlisted);
    }
  }

  private String placeOf(Origin origin) {
    String executor = "executor " + report.executorId + " on host " + report.host;
    switch (origin) {
      case EXECUTOR_CACHE:
        return "in the cache of " + executor;
      case SERIALIZED_CACHE:
        return "in the driver's serialized cache";
      default:
        return "in the copy fetched by " + executor;
    }
  }

  private Incident newIncident(Finding finding, String place, long since) {
    Incident incident = new Incident();
    Integer index = finding.index == Finding.ALL ? null : finding.index;
    incident.subject = finding.isMerge ? "merge status" : "map status";
    incident.shuffleId = shuffle.id;
    incident.mapIndex = finding.isMerge ? null : index;
    incident.partition = finding.isMerge ? index : null;
    incident.place = place;
    incident.symptom = finding.symptom;

    incident.millis = millisSince(since);
    if (report != null) {
      incident.stageId = report.stageId;
      incident.finderExecutor = report.executorId;
      incident.finderHost = report.host;
    }
    return incident;
  }

  private void describeOwnMap(Incident incident, Finding finding) {
    shuffle.record.reading(
        live -> {
          Receipt receipt = shuffle.maps.receipt(finding.index);
          if (receipt != null) {
            boolean isSuspect = shuffle.maps.caseOf(finding.index) != null;
            MapStatus own = isSuspect ? null : live[finding.index];
            boolean isIntact = own != null && !shuffle.check.verify(own, finding.index).isPresent();
            describeMap(incident, finding, receipt, isIntact ? own : null);
          }
          return null;
        });
  }

  private void describeMap(Incident incident, Finding finding, Receipt receipt, MapStatus intact) {
    incident.mapId = receipt.mapId;
    if (receipt.address().isWhole()) {
      BlockManagerId location = receipt.address().location();
      incident.outputHost = location.host();
      incident.outputExecutor = location.executorId();
    }
    finding
        .affectedPartitions(intact, shuffle.check.partitions())
        .ifPresent(
            affected -> {
              incident.affectedCount = affected.cardinality();
              incident.affectedPartitions = affected.stream().limit(Finding.DETAILED).toArray();
            });
  }

  private void add(Incident incident, Cure cure) {
    if (!wantsDetail()) {
      sumUp(incident, cure, 1);
      return;
    }
    String line = driver.reporter.record(incident, cure, cure.description, IncidentLine::of);
    if (detailed++ == 0) {
      firstLine.accept(line);
    }
  }

  /** A summary has the place and the remark of its first incident. */
  private void sumUp(Incident like, Cure cure, int statuses) {
    Incident summary = summaries.get(cure);
    if (summary == null) {
      Finding several = Finding.ofAllMaps("they were found together with others");
      summary = newIncident(several, like.place, startedAt);
      summary.subject = like.subject;
      summary.remark = like.remark;
      summary.statuses = 0;
      summaries.put(cure, summary);
    }
    summary.statuses += statuses;
    summary.millis = Math.max(summary.millis, like.millis);
  }

  @Override
  public void close() {
    summaries.forEach(
        (cure, summary) ->
            driver.reporter.record(summary, cure, cure.description, IncidentLine::ofSummary));
  }

  private static long millisSince(long nanos) {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - nanos);
  }
}
