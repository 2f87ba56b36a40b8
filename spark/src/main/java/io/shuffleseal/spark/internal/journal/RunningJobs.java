package io.shuffleseal.spark.internal.journal;

import java.util.ConcurrentModificationException;
import java.util.NoSuchElementException;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.ActiveJob;
import org.apache.spark.scheduler.DAGScheduler;
import org.apache.spark.scheduler.Stage;
import scala.Option;
import scala.collection.Iterator;
import scala.collection.mutable.HashMap;

/**
 * Asks the scheduler which running job met an incident.
 *
 * <p>The scheduler's tables belong to its own thread, which may be the caller or may be waiting for
 * the caller, so they are read without a lock. A look-up that races with a change can miss, and
 * then {@link RecentJobs} answers.
 */
final class RunningJobs {
  private RunningJobs() {}

  static void attribute(SparkContext context, Incident incident, Attribution work) {
    DAGScheduler scheduler = context.dagScheduler();
    if (scheduler == null) {
      return; // The application is starting or stopping.
    }
    try {
      // A map stage is listed while any job needs it, to write the shuffle or to read it.
      Stage writer = find(scheduler.shuffleIdToMapStage(), incident.shuffleId);
      work.mapStageId = writer == null ? null : writer.id();
      Stage stage =
          incident.stageId == null ? writer : find(scheduler.stageIdToStage(), incident.stageId);
      work.job = stage == null ? null : oldestJob(scheduler, stage);
    } catch (IndexOutOfBoundsException
        | NoSuchElementException
        | ConcurrentModificationException raced) {
      work.job = null;
    }
  }

  /** Spark runs a stage that jobs share on behalf of the oldest. */
  private static Attribution.Job oldestJob(DAGScheduler scheduler, Stage stage) {
    ActiveJob oldest = null;
    for (Iterator<Object> ids = stage.jobIds().iterator(); ids.hasNext(); ) {
      ActiveJob job = find(scheduler.jobIdToActiveJob(), ids.next());
      if (job != null && (oldest == null || job.jobId() < oldest.jobId())) {
        oldest = job;
      }
    }
    return oldest == null ? null : new Attribution.Job(oldest.jobId(), oldest.properties());
  }

  private static <T> T find(HashMap<Object, T> table, Object id) {
    Option<T> found = table.get(id);
    return found.isDefined() ? found.get() : null;
  }
}
