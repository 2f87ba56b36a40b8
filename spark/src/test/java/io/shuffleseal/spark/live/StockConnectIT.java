package io.shuffleseal.spark.live;

import static java.util.Collections.emptyList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The fault of {@link ConnectIT} does harm. The two classes cannot share a JVM. */
@Tag("connect")
class StockConnectIT {
  @Test
  void aClientLosesRowsInSilence() throws Exception {
    try (ConnectServer server = new ConnectServer(App.cluster(1))) {
      int rows = server.rowsAfter(Fault.BLOCK_EMPTIED, emptyList()).size();
      assertTrue(rows > 0 && rows < ConnectServer.ROWS.size(), rows + " rows");
      assertEquals(0, server.app.failedTasks());
    }
  }
}
