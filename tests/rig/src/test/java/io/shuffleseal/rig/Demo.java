package io.shuffleseal.rig;

import io.shuffleseal.rig.Cues.Point;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** {@code make demo-retry}: kills a shuffle server in mid-job, and checks every row. */
public final class Demo {
  private Demo() {}

  public static void main(String[] args) throws Exception {
    System.out.println("Starting Spark with two executors, and three shuffle servers.");
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf());
        Job job = new Job(spark)) {
      job.script.at(
          Point.MID_MAP,
          Rows.MAPS - 1,
          0,
          () -> {
            for (int map = 0; map < Rows.MAPS - 1; map++) {
              job.history.awaitMap(map, 0);
            }
            System.out.printf("Shuffle %d is in %s.%n", job.shuffleId(), job.assignment());
            System.out.printf("Killing %s while the last map is writing.%n%n", job.victim().id());
            job.victim().kill();
          });
      List<String> rows = job.run();

      for (History.Task task : job.history.tasks()) {
        System.out.printf(
            "  %-7s %d, stage attempt %d: %s%n",
            task.isMap() ? "map" : "reducer", task.index(), task.stageAttempt(), outcome(task));
      }
      System.out.printf("%nShuffle %d ended in %s.%n", job.shuffleId(), job.assignment());
      if (!rows.equals(Rows.expected())) {
        throw new AssertionError("the " + rows.size() + " rows are not those that were written");
      }
      System.out.printf("All %,d rows arrived, each once and at the right reducer.%n", rows.size());
    }
  }

  private static String outcome(History.Task task) {
    if (task.succeeded()) {
      return "done";
    }
    String decision = task.failure().startsWith("FetchFailed") ? "stage" : "task";
    return task.failure().replaceFirst(".*Exception: ", "") + " -> retry the " + decision;
  }
}
