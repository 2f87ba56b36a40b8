package io.shuffleseal.uniffle;

import io.shuffleseal.retry.TaskState;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.TaskSetManager;

/** What Spark's task scheduler knows. */
final class Scheduler {
  private final TaskSchedulerImpl scheduler;

  Scheduler(SparkContext context) {
    scheduler = (TaskSchedulerImpl) context.taskScheduler();
  }

  /** In local mode, this is not what {@code spark.task.maxFailures} says. */
  int maxFailures() {
    return scheduler.maxTaskFailures();
  }

  TaskState stateOf(long taskId) {
    synchronized (scheduler) {
      TaskSetManager attempt = scheduler.taskIdToTaskSetManager().get(taskId);
      if (attempt == null || attempt.isZombie()) {
        return TaskState.FINISHED;
      }
      int index = attempt.taskInfos().apply(taskId).index();
      return attempt.successful()[index] ? TaskState.TWIN_SUCCEEDED : TaskState.LIVE;
    }
  }
}
