package io.shuffleseal.spark.live;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A Spark Connect server that got the plugin by --jars. Executors run each session's tasks with a
 * class loader of its own, which is not the one that started the plugin.
 */
@Tag("connect")
class ConnectIT {
  private static ConnectServer server;

  @BeforeAll
  static void start() throws Exception {
    server = new ConnectServer(App.withPlugin(App.cluster(1)));
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  /** What a session's class loader holds depends on whether the session has uploaded a jar. */
  @ParameterizedTest(name = "uploads a jar: {0}")
  @ValueSource(booleans = {false, true})
  void aClientGetsEveryRow(boolean uploadsJar) throws Exception {
    List<String> artifacts = uploadsJar ? singletonList(ConnectClient.TESTS_JAR) : emptyList();
    App app = server.app;
    app.log.clear();
    long checked = app.executorMetric("readersChecked");

    assertEquals(ConnectServer.ROWS, server.rows(artifacts));
    Repairs.assertNoAlarm(app);
    assertTrue(app.executorMetric("readersChecked") > checked, "the session's reads are checked");

    assertEquals(ConnectServer.ROWS, server.rowsAfter(Fault.BLOCK_EMPTIED, artifacts));
    Ambush.assertVictimWasRebuilt(app);
  }
}
