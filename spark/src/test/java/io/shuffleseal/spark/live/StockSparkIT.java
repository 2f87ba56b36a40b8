package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.SparkException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The faults do harm: without the plugin, Spark returns wrong rows and no error. */
class StockSparkIT {
  /** The others fail the job, cost a retry, or fetch a block that is not there and lose nothing. */
  private static final Set<Fault> SILENT =
      EnumSet.of(
          Fault.BLOCK_EMPTIED,
          Fault.STATUS_EMPTIED,
          Fault.AVERAGE_ZEROED,
          Fault.SIZES_OF_ANOTHER_MAP,
          Fault.SEVERAL_STATUSES,
          Fault.WRONG_MAP_ID,
          Fault.STAMP,
          Fault.FIVE_STAMPS,
          Fault.STATUS_OF_ANOTHER_MAP);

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
    return cases.stream().filter(each -> SILENT.contains((Fault) each.get()[1]));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void returnsWrongRowsInSilence(Job job, Fault fault, Place place) {
    int failedTasks = app.failedTasksOnceIdle();
    List<String> rows = place.stage(app, job, fault).rows();
    assertNotEquals(job.expectedRows(), rows);
    assertTrue(rows.size() > 0);
    assertEquals(failedTasks, app.failedTasks());
  }

  @ParameterizedTest
  @EnumSource(names = {"SIZES_CUT_SHORT", "SIZES_NULL", "LOCATION_NULL", "AVERAGE_NEGATIVE"})
  void failsTheJob(Fault fault) {
    Job job = fault.suits(false) ? RddJob.COMPRESSED : RddJob.HIGHLY_COMPRESSED;
    assertThrows(SparkException.class, Place.DRIVER_OBJECT.stage(app, job, fault)::rows);
  }
}
