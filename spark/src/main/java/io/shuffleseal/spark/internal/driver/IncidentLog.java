package io.shuffleseal.spark.internal.driver;

import static java.util.stream.Collectors.joining;

import io.shuffleseal.spark.internal.config.Metrics;
import io.shuffleseal.spark.internal.rpc.Finding;
import java.util.BitSet;
import java.util.Optional;
import org.apache.spark.scheduler.MapStatus;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs and counts the incidents that one check found: one for each damaged status. */
final class IncidentLog implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(IncidentLog.class);
  private static final int LISTED_PARTITIONS = 20;

  private final Metrics metrics;
  private final int shuffleId;
  private final int partitions;
  private int incidents;
  private String first;

  IncidentLog(Metrics metrics, int shuffleId, int partitions) {
    this.metrics = metrics;
    this.shuffleId = shuffleId;
    this.partitions = partitions;
  }

  /** Whether the next incident still gets a line of its own. */
  boolean wantsDetail() {
    return incidents < Finding.DETAILED;
  }

  Optional<String> firstLine() {
    return Optional.ofNullable(first);
  }

  /**
   * Records an incident.
   *
   * @param registered the driver's status of this map, if any, which says where it was written
   * @param intact the status as it should be, if known
   * @param remark why no cheaper cure would do; may be empty
   */
  void add(
      Finding finding,
      String place,
      MapStatus registered,
      MapStatus intact,
      Cure cure,
      String remark) {
    if (wantsDetail()) {
      String line =
          String.format(
              "Damaged map status: shuffle %s, %s%s. Where: %s. Symptom: %s."
                  + " Partitions affected: %s. Cure: %s%s.",
              shuffleId,
              finding.mapIndex == Finding.ALL_MAPS ? "all maps" : "map " + finding.mapIndex,
              origin(registered),
              place,
              finding.symptom,
              finding
                  .affectedPartitions(intact, partitions)
                  .map(IncidentLog::list)
                  .orElse("not known"),
              cure.description,
              remark.isEmpty() ? "" : " (" + remark + ")");
      LOG.warn(line);
      first = first == null ? line : first;
    }
    incidents++;
    count(cure);
  }

  private void count(Cure cure) {
    if (cure == Cure.REFETCH) {
      metrics.healedByRefetch.inc();
    } else if (cure == Cure.REBUILD) {
      metrics.healedByRebuild.inc();
    } else if (cure == Cure.RERUN || cure == Cure.RETRY) {
      metrics.healedByRerun.inc();
    }
    metrics.damaged.inc();
  }

  @Override
  public void close() {
    if (incidents > Finding.DETAILED) {
      LOG.warn(
          "Another {} map statuses of shuffle {} were damaged; the metrics count their cures.",
          incidents - Finding.DETAILED,
          shuffleId);
    }
  }

  private static String origin(MapStatus status) {
    if (status == null || status.location() == null) {
      return "";
    }
    return String.format(
        " (map id %s, output on host %s, executor %s)",
        status.mapId(), status.location().host(), status.location().executorId());
  }

  private static String list(BitSet affected) {
    if (affected.isEmpty()) {
      return "none changed between empty and non-empty";
    }
    String listed =
        affected.stream().limit(LISTED_PARTITIONS).mapToObj(String::valueOf).collect(joining(", "));
    int rest = affected.cardinality() - LISTED_PARTITIONS;
    return rest > 0 ? listed + " and " + rest + " more" : listed;
  }
}
