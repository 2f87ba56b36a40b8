package io.shuffleseal.spark.internal.journal;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.StringJoiner;

/** An incident in words, on one line of the driver's log. */
public final class IncidentLine {
  private IncidentLine() {}

  /** The context names the job, the stage and the driver. */
  public static String of(Incident incident, String context) {
    return oneLine(
        String.format(
            "Damaged %s: shuffle %s, %s. Where: %s. Symptom: %s. Affected: %s. Cure: %s. In: %s.",
            incident.subject,
            incident.shuffleId,
            which(incident),
            incident.place,
            incident.symptom,
            affected(incident),
            cure(incident),
            context));
  }

  public static String ofBlock(Incident incident, String context) {
    StringJoiner which = new StringJoiner(", ");
    which.add(
        incident.mapIndex == null
            ? "shuffle service on host " + incident.outputHost
            : whichMap(incident));
    if (incident.partition != null) {
      which.add("partition " + incident.partition);
    }
    if (incident.file != null) {
      which.add("file " + incident.file);
    }
    return oneLine(
        String.format(
            "Bad block: shuffle %s, %s. Where: %s. Symptom: %s. Cure: %s. In: %s.",
            incident.shuffleId, which, incident.place, incident.symptom, cure(incident), context));
  }

  public static String ofRows(Incident incident, String context) {
    return oneLine(
        String.format(
            "Rows in doubt: shuffle %s. Symptom: %s. Cure: %s. In: %s.",
            incident.shuffleId, incident.symptom, cure(incident), context));
  }

  public static String ofServers(Incident incident, String context) {
    return oneLine(
        String.format(
            "Shuffle servers in trouble: shuffle %s. Symptom: %s. Cure: %s. In: %s.",
            incident.shuffleId, incident.symptom, cure(incident), context));
  }

  public static String ofSummary(Incident summary, String context) {
    return oneLine(
        String.format(
            "Another %s %s of shuffle %s were damaged. Cure: %s. In: %s.",
            summary.statuses,
            summary.subject + (summary.subject.endsWith("s") ? "es" : "s"),
            summary.shuffleId,
            cure(summary),
            context));
  }

  private static String which(Incident incident) {
    if (incident.partition != null) {
      return "partition " + incident.partition;
    }
    return incident.mapIndex == null ? "all maps" : whichMap(incident);
  }

  private static String whichMap(Incident incident) {
    return incident.outputHost == null
        ? "map " + incident.mapIndex
        : String.format(
            "map %s (map id %s, output on host %s, executor %s)",
            incident.mapIndex, incident.mapId, incident.outputHost, incident.outputExecutor);
  }

  private static String affected(Incident incident) {
    if (incident.affectedCount == null) {
      return "not known";
    }
    if (incident.affectedCount == 0) {
      return "no block changed between empty and non-empty";
    }
    int rest = incident.affectedCount - incident.affectedPartitions.length;
    return (incident.affectedCount == 1 ? "partition " : "partitions ")
        + Arrays.stream(incident.affectedPartitions)
            .mapToObj(String::valueOf)
            .collect(joining(", "))
        + (rest > 0 ? " and " + rest + " more" : "");
  }

  private static String cure(Incident incident) {
    return incident.cureDescription + (incident.remark == null ? "" : " (" + incident.remark + ")");
  }

  /** A host's name must not be able to forge a line, or to drive a terminal. */
  private static String oneLine(String text) {
    return text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
  }
}
