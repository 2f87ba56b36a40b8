package io.shuffleseal.spark.internal.journal;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the journal remembers of past jobs does not grow with the application. */
@Tag("slow")
class LongApplicationIT {
  @Test
  void theOldestJobIsForgotten(@TempDir Path logs) throws Exception {
    try (LoggedApp app = new LoggedApp(logs, "spark.eventLog.enabled", "false")) {
      for (int job = 0; job <= RecentJobs.REMEMBERED; job++) {
        app.shuffle();
      }

      assertEquals("stage 1, driver on host 127.0.0.1", LoggedApp.record(Samples.incident(0, 1)));
      assertEquals("driver on host 127.0.0.1", LoggedApp.record(Samples.incident(0, null)));
      assertEquals(
          "job 1, map stage 2, driver on host 127.0.0.1",
          LoggedApp.record(Samples.incident(1, null)));
    }
  }
}
