package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Damage to every status of a large shuffle costs no more than the budget. */
class FloodIT {
  private static final int PARTITIONS = 199;
  private static final int INDEX_BYTES = 1_600;

  @Test
  void rebuildsWhatTheBudgetAllowsAndRerunsTheRest() throws IOException {
    try (App app =
        new App(
            App.withPlugin(App.local())
                .set(App.REBUILD_BYTES, String.valueOf(50 * INDEX_BYTES))
                .set(App.REBUILD_TIME, "1h"))) {
      Flood flood = new Flood(app, PARTITIONS, 100);
      long before = Flood.liveBytes();
      assertTrue(flood.strikeAndRead());

      assertEquals(50, flood.record().numAvailableMapOutputs());
      assertEquals(50, App.metric("healedByRebuild"));
      assertEquals(Flood.MAPS - 50, App.metric("healedByRerun"));
      List<String> lines = app.log.startingWith("WARN");
      assertEquals(20 + 2, lines.size(), "incidents, and a summary for each cure");
      assertTrue(lines.get(21).contains("Another 199950 map statuses"), lines.get(21));
      assertTrue(lines.get(21).contains(App.REBUILD_BYTES), lines.get(21));
      long grown = Flood.liveBytes() - before;
      assertTrue(grown < 50L * Flood.MAPS, grown + " bytes more than with the intact statuses");
    }
  }
}
