package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.List;
import org.apache.spark.SparkConf;

/** What {@link YarnIT} submits. Its argument is a file, which it writes once all has held. */
public final class YarnApplication {
  static final int EXECUTORS = 2;

  private YarnApplication() {}

  public static void main(String[] args) throws IOException {
    SparkConf conf = new SparkConf();
    try (App app = App.start(conf, EXECUTORS)) {
      String outcome = conf.contains("spark.plugins") ? heals(app) : losesRows(app);
      String place = app.spark.master() + " " + app.spark.sc().deployMode();
      Files.write(Paths.get(args[0]), Collections.singletonList(place + ": " + outcome));
    }
  }

  private static String heals(App app) {
    Repairs.assertHealthy(app, RddJob.HIGHLY_COMPRESSED);
    assertEquals(EXECUTORS, app.executorMetric("protected"));
    Repairs.assertRepaired(app, RddJob.COMPRESSED, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT);
    Repairs.assertRepaired(app, RddJob.COMPRESSED, Fault.BLOCK_EMPTIED, Place.EXECUTOR_CACHE);
    Repairs.assertRepaired(app, RddJob.COMPRESSED, Fault.STAMP, Place.DRIVER_OBJECT);
    return "healed";
  }

  private static String losesRows(App app) {
    Job job = RddJob.COMPRESSED;
    List<String> rows = Place.DRIVER_OBJECT.stage(app, job, Fault.BLOCK_EMPTIED).rows();
    assertTrue(!rows.isEmpty() && rows.size() < job.expectedRows().size(), rows.size() + " rows");
    assertEquals(0, app.failedTasks());
    return "lost rows";
  }
}
