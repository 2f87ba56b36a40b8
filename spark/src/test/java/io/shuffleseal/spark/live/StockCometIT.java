package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The faults do harm under Comet too. */
@Tag("comet")
class StockCometIT {
  @Test
  void returnsWrongRowsInSilence() {
    try (App app = new App(CometJob.withComet(App.local()))) {
      for (CometJob job : CometJob.values()) {
        assertEquals(job.expectedRows(), job.stage(app).rows());
        assertNotEquals(
            job.expectedRows(), Place.DRIVER_OBJECT.stage(app, job, Fault.BLOCK_EMPTIED).rows());
      }
      CometRows rows = new CometRows(app, "native", 8, "id");

      FileFault.OTHER_MAP.strike(rows.shuffle, new SplittableRandom(1));
      assertNotEquals(CometRows.EXPECTED, rows.read());
      assertEquals(0, app.failedTasks());
    }
  }
}
