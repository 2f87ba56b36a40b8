package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The faults do harm: without the plugin, Spark returns wrong rows and no error. */
class StockSparkIT {
  private static App app;

  @BeforeAll
  static void start() {
    app = new App(App.local());
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  static Stream<Arguments> cases() {
    List<Arguments> cases = new ArrayList<>();
    cases.addAll(Repairs.everyFault(RddJob.COMPRESSED, Place.DRIVER_OBJECT));
    cases.addAll(Repairs.everyFault(RddJob.HIGHLY_COMPRESSED, Place.DRIVER_OBJECT));
    cases.add(Arguments.of(RddJob.INDETERMINATE, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT));
    for (SqlJob job : SqlJob.values()) {
      cases.add(Arguments.of(job, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT));
    }
    // Fetching a block that is not there loses no rows.
    return cases.stream().filter(each -> each.get()[1] != Fault.BLOCK_FILLED);
  }

  @ParameterizedTest
  @MethodSource("cases")
  void returnsWrongRowsInSilence(Job job, Fault fault, Place place) {
    List<String> rows = place.stage(app, job, fault).rows();
    assertNotEquals(job.expectedRows(), rows);
    assertTrue(rows.size() > 0);
    assertEquals(0, app.failedTasks());
  }
}
