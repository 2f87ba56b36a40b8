package io.shuffleseal.spark.internal.journal;

import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.StageInfo;
import scala.collection.Iterator;

/** Remembers the jobs of the latest stages and shuffles, for incidents that outlast their job. */
final class RecentJobs extends SparkListener {
  /** As many stages as Spark's UI keeps by default. */
  static final int REMEMBERED = 1000;

  private final Map<Object, Attribution.Job> jobOfStage = new LinkedHashMap<>();
  private final Map<Object, Attribution.Job> jobOfShuffle = new LinkedHashMap<>();
  private final Map<Object, Integer> writerOfShuffle = new LinkedHashMap<>();

  @Override
  public synchronized void onJobStart(SparkListenerJobStart start) {
    Attribution.Job job = new Attribution.Job(start.jobId(), start.properties());
    for (Iterator<?> stages = stagesOf(start); stages.hasNext(); ) {
      StageInfo stage = (StageInfo) stages.next();
      remember(jobOfStage, stage.stageId(), job);
      if (stage.shuffleDepId().isDefined()) {
        remember(jobOfShuffle, stage.shuffleDepId().get(), job);
      }
    }
  }

  @Override
  public synchronized void onStageSubmitted(SparkListenerStageSubmitted submitted) {
    StageInfo stage = submitted.stageInfo();
    if (stage.shuffleDepId().isDefined() && stage.numTasks() > 0) {
      remember(writerOfShuffle, stage.shuffleDepId().get(), stage.stageId());
    }
  }

  synchronized void attribute(Incident incident, Attribution work) {
    if (work.job == null) {
      work.job =
          incident.stageId == null
              ? jobOfShuffle.get(incident.shuffleId)
              : jobOfStage.get(incident.stageId);
    }
    // For a shuffle that an earlier job wrote, the scheduler has only a stage that it skips.
    work.mapStageId = writerOfShuffle.getOrDefault(incident.shuffleId, work.mapStageId);
  }

  private static <T> void remember(Map<Object, T> latest, Object id, T value) {
    latest.remove(id); // Or it would keep its old place in the order.
    latest.put(id, value);
    if (latest.size() > REMEMBERED) {
      latest.remove(latest.keySet().iterator().next());
    }
  }

  /** By reflection, because the return type differs between Scala 2.12 and 2.13. */
  private static Iterator<?> stagesOf(SparkListenerJobStart start) {
    try {
      Object stages = SparkListenerJobStart.class.getMethod("stageInfos").invoke(start);
      return ((scala.collection.Iterable<?>) stages).iterator();
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("shuffle-seal cannot list a job's stages", e);
    }
  }
}
