package io.shuffleseal.spark.internal.journal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.shuffleseal.spark.ShuffleSealEvent;
import java.util.Arrays;
import java.util.Iterator;

/** Writes the events. This is a stored format: see {@code docs/incidents.md}. */
final class EventFormat {
  private static final int VERSION = 1;

  /** A message may quote an exception, and that may quote anything. */
  private static final int LONGEST_TEXT = 1000;

  private static final int LISTED_PARTITIONS = 20;

  private EventFormat() {}

  static ShuffleSealEvent of(Coverage coverage, long time, String driverHost) {
    ObjectNode fields =
        begin("coverage", time, driverHost)
            .put("protected", coverage.isProtected)
            .put("reason", clip(coverage.reason))
            .put("pluginVersion", coverage.version)
            .put("algorithm", coverage.algorithm)
            .put("backend", coverage.backend)
            .put("recovery", coverage.recovery)
            .put("audit", coverage.audit)
            .put("shuffleManager", coverage.shuffleManager)
            .put("stampedAt", coverage.stampedAt);
    coverage.gaps.forEach(
        (part, why) ->
            fields
                .put(part.field, coverage.isProtected && why == null)
                .put(part.field + "Reason", clip(why)));
    return finish(fields);
  }

  static ShuffleSealEvent of(Incident incident, Attribution work, long time, String driverHost) {
    ObjectNode fields =
        begin("incident", time, driverHost)
            .put("subject", incident.subject)
            .put("jobId", work.job == null ? null : work.job.id)
            .put("stageId", incident.stageId)
            .put("mapStageId", work.mapStageId)
            .put("sqlExecutionId", work.job == null ? null : work.job.sqlExecutionId)
            .put("shuffleId", incident.shuffleId)
            .put("mapIndex", incident.mapIndex)
            .put("mapId", incident.mapId)
            .put("partition", incident.partition)
            .put("statuses", incident.statuses)
            .put("outputHost", clip(incident.outputHost))
            .put("outputExecutor", clip(incident.outputExecutor))
            .put("file", clip(incident.file))
            .put("finderHost", clip(incident.finderHost))
            .put("finderExecutor", clip(incident.finderExecutor))
            .put("place", clip(incident.place))
            .put("symptom", clip(incident.symptom));
    if (incident.affectedPartitions != null) {
      ArrayNode listed = fields.putArray("affectedPartitions");
      Arrays.stream(incident.affectedPartitions).limit(LISTED_PARTITIONS).forEach(listed::add);
    }
    return finish(
        fields
            .put("affectedCount", incident.affectedCount)
            .put("cure", incident.cure)
            .put("cureDescription", clip(incident.cureDescription))
            .put("remark", clip(incident.remark))
            .put("millis", incident.millis));
  }

  static ShuffleSealEvent ofAccount(
      int shuffleId, int stageId, String verdict, String reason, long time, String driverHost) {
    return finish(
        begin("account", time, driverHost)
            .put("shuffleId", shuffleId)
            .put("stageId", stageId)
            .put("verdict", verdict)
            .put("reason", clip(reason)));
  }

  private static ObjectNode begin(String kind, long time, String driverHost) {
    return JsonNodeFactory.instance
        .objectNode()
        .put("version", VERSION)
        .put("kind", kind)
        .put("time", time)
        .put("driverHost", driverHost);
  }

  /** What is not known is left out. */
  private static ShuffleSealEvent finish(ObjectNode fields) {
    for (Iterator<JsonNode> values = fields.elements(); values.hasNext(); ) {
      if (values.next().isNull()) {
        values.remove();
      }
    }
    return ShuffleSealEvent.fromJson(fields.toString());
  }

  /** Also replaces half a surrogate pair, which strict JSON parsers refuse. */
  private static String clip(String text) {
    if (text == null || text.isEmpty()) {
      return null;
    }
    StringBuilder clipped = new StringBuilder();
    text.codePoints()
        .limit(LONGEST_TEXT)
        .map(c -> Character.getType(c) == Character.SURROGATE ? '?' : c)
        .forEach(clipped::appendCodePoint);
    return clipped.length() < text.length() ? clipped + "..." : clipped.toString();
  }
}
