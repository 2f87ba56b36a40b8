package io.shuffleseal.spark.internal.journal;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.spark.scheduler.ActiveJob;
import org.apache.spark.scheduler.ShuffleMapStage;
import org.apache.spark.scheduler.Stage;

/**
 * Knows which running job met an incident. The scheduler's thread tells it of each change, so it is
 * never behind, and no other thread has to read the scheduler's tables.
 */
final class RunningJobs {
  private static final class Running {
    final Attribution.Job job;
    final Set<Integer> stages = new HashSet<>();

    /** A map stage is listed while the job needs it, to write the shuffle or to read it. */
    final Map<Integer, Integer> mapStageByShuffle = new HashMap<>();

    Running(ActiveJob active) {
      job = new Attribution.Job(active.jobId(), active.properties());
      Deque<Stage> pending = new ArrayDeque<>(Collections.singleton(active.finalStage()));
      while (!pending.isEmpty()) {
        Stage stage = pending.pop();
        if (stages.add(stage.id())) {
          stage.parents().iterator().foreach(pending::add);
          if (stage instanceof ShuffleMapStage) {
            mapStageByShuffle.put(((ShuffleMapStage) stage).shuffleDep().shuffleId(), stage.id());
          }
        }
      }
    }
  }

  /** The oldest comes first: Spark runs a stage that jobs share on its behalf. */
  private final Map<Integer, Running> byId = new TreeMap<>();

  /** Only for the scheduler's thread. */
  synchronized void update(List<ActiveJob> active) {
    byId.keySet().retainAll(active.stream().map(ActiveJob::jobId).collect(Collectors.toSet()));
    active.forEach(job -> byId.computeIfAbsent(job.jobId(), id -> new Running(job)));
  }

  synchronized void attribute(Incident incident, Attribution work) {
    for (Running running : byId.values()) {
      Integer mapStageId = running.mapStageByShuffle.get(incident.shuffleId);
      work.mapStageId = work.mapStageId == null ? mapStageId : work.mapStageId;
      if (running.stages.contains(incident.stageId == null ? mapStageId : incident.stageId)) {
        work.job = running.job;
        return;
      }
    }
  }
}
