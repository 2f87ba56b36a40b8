package io.shuffleseal.spark.internal.blocks;

import io.shuffleseal.spark.internal.journal.Incident;
import io.shuffleseal.spark.internal.journal.IncidentLine;
import io.shuffleseal.spark.internal.journal.Reporter;
import io.shuffleseal.spark.internal.rules.Cure;
import io.shuffleseal.spark.internal.rules.Reply;
import io.shuffleseal.spark.internal.rules.Rules;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.spark.storage.BlockManagerId;

/** The driver's part for one shuffle: it answers reports of bad blocks, one at a time. */
public final class BlockRepair {
  /** The shuffle's registered map outputs. */
  public interface Outputs {
    /** Null unless this attempt's output is the one that is registered. */
    BlockManagerId locationOf(int mapIndex, long mapId);

    /** Unregisters these outputs, so that Spark reruns their maps. */
    void unregister(Map<Integer, Long> mapIdsByIndex, String evidence);

    /** Leaves a stage all its attempts, though this one ends in a fetch failure. */
    void excuse(int stageId, int attempt);

    void cancelStage(int stageId, String reason);

    /** How often a task may fail. */
    int maxTaskFailures();
  }

  /** A flood of events would make Spark drop its own. */
  private static final int DETAILED = 20;

  private final Rules rules;
  private final Reporter reporter;
  private final Outputs outputs;

  /** By map index: the host of each attempt whose output was bad. */
  private final Map<Integer, List<String>> badHosts = new HashMap<>();

  /** By map id: the incident of an output that is bad. */
  private final Map<Long, String> evidence = new HashMap<>();

  /** The stages that have met each of those outputs, as pairs of ids. */
  private final Set<List<Long>> met = new HashSet<>();

  public BlockRepair(Rules rules, Reporter reporter, Outputs outputs) {
    this.rules = rules;
    this.reporter = reporter;
    this.outputs = outputs;
  }

  public BlockAnswer answer(BlockReport report) {
    Round round = new Round(report);
    report.blocks.forEach(round::add);
    return round.finish();
  }

  private final class Round {
    private final BlockReport report;
    private final long startedAt = System.nanoTime();
    private final Map<Integer, Long> reruns = new HashMap<>();
    private Cure worst;
    private String line;
    private BlockManagerId blamed;
    private boolean isExcused;
    private int recorded;
    private Incident summary;

    Round(BlockReport report) {
      this.report = report;
    }

    void add(BadBlock bad) {
      if (bad.place == BadBlock.Place.MERGED_CHUNK) {
        note(rules.cureOfChunk(), bad, bad.source, null);
      } else if (bad.isRefetched) {
        note(rules.cureOfCopy(), bad, bad.source, null);
        blamed = worst == Cure.RETRY ? bad.source : null;
      } else if (bad.place == BadBlock.Place.TEMPORARY_FILE) {
        addOutput(bad, bad.source);
      } else {
        addRegistered(bad);
      }
    }

    private void addRegistered(BadBlock bad) {
      BlockManagerId location = outputs.locationOf(bad.mapIndex, bad.mapId);
      boolean isKnown = evidence.containsKey(bad.mapId) && !rules.replacesCopies();
      // A stage that comes back to an output which was replaced long ago must not do so for ever.
      isExcused |= met.add(Arrays.asList((long) report.stageId, bad.mapId));
      if (location == null || isKnown) {
        String stale = "Map " + bad.mapIndex + " of shuffle " + bad.shuffleId + " had a bad block.";
        keepWorst(rules.cureOfBlock(0), evidence.getOrDefault(bad.mapId, stale));
        return;
      }
      addOutput(bad, location);
      if (rules.replacesCopies()) {
        reruns.put(bad.mapIndex, bad.mapId);
      }
      if (bad == report.blocks.get(0) && rules.blamesWriter(false)) {
        blamed = location;
      }
    }

    private void addOutput(BadBlock bad, BlockManagerId location) {
      List<String> hosts = badHosts.computeIfAbsent(bad.mapIndex, any -> new ArrayList<>());
      Cure cure = rules.cureOfBlock(hosts.size());
      hosts.add(location.host());
      String remark = null;
      if (cure == Cure.FAIL && hosts.size() > 1) {
        remark =
            String.format(
                "the map's output was bad %s times, on host %s: check its disks and memory",
                hosts.size(), String.join(" and ", new LinkedHashSet<>(hosts)));
      }
      if (cure == Cure.FAIL) {
        badHosts.remove(bad.mapIndex);
      }
      isExcused = true;
      evidence.put(bad.mapId, note(cure, bad, location, remark));
    }

    private String note(Cure cure, BadBlock bad, BlockManagerId location, String remark) {
      Incident incident = describe(bad, location);
      incident.remark = remark;
      if (recorded++ >= DETAILED && remark == null) {
        if (summary == null) {
          summary = incident;
          summary.statuses = 0;
        }
        summary.statuses++;
        return line;
      }
      String logged = reporter.record(incident, cure, description(cure), IncidentLine::ofBlock);
      keepWorst(cure, logged);
      return logged;
    }

    private void keepWorst(Cure cure, String logged) {
      if (worst == null || (cure == Cure.FAIL && worst != Cure.FAIL)) {
        worst = cure;
        line = logged;
      }
    }

    BlockAnswer finish() {
      if (summary != null) {
        Cure cure = rules.cureOfBlock(0);
        summary.mapIndex = summary.partition = null;
        summary.mapId = null;
        summary.file = summary.outputHost = summary.outputExecutor = null;
        reporter.record(summary, cure, description(cure), IncidentLine::ofSummary);
      }
      boolean isWriter = report.blocks.get(0).place == BadBlock.Place.TEMPORARY_FILE;
      Reply reply =
          rules.replyToBlock(worst, isWriter && report.taskAttempt + 1 < outputs.maxTaskFailures());
      if (reply == Reply.RETRY_STAGE && isExcused && blamed == null) {
        outputs.excuse(report.stageId, report.stageAttempt);
      }
      if (reply == Reply.STOP) {
        // Spark would answer a mere exception by running the task elsewhere.
        outputs.cancelStage(report.stageId, line);
      }
      if (!reruns.isEmpty()) {
        outputs.unregister(reruns, line);
      }
      return new BlockAnswer(reply, line, blamed);
    }

    private Incident describe(BadBlock bad, BlockManagerId location) {
      Incident incident = new Incident();
      incident.subject = "block";
      incident.shuffleId = bad.shuffleId;
      incident.mapIndex = bad.mapIndex;
      incident.mapId = bad.mapId;
      incident.partition = bad.partition;
      incident.file = bad.file;
      incident.outputHost = location.host();
      incident.outputExecutor = location.executorId();
      incident.finderHost = report.host;
      incident.finderExecutor = report.executorId;
      incident.stageId = report.stageId;
      incident.place = bad.place.description;
      incident.symptom = bad.symptom;
      incident.millis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startedAt);
      return incident;
    }
  }

  private static String description(Cure cure) {
    if (cure == Cure.REFETCH) {
      return "fetched the block again; no map was rerun";
    }
    return cure == Cure.UNMERGE
        ? "reading its maps' own blocks instead; no map was rerun"
        : cure.description;
  }
}
