package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.spark.SparkException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Comet's native shuffle, under its own shuffle manager, on two executor JVMs. */
@Tag("comet")
class CometIT {
  private static App app;

  @BeforeAll
  static void start() {
    app = App.start(CometJob.withComet(App.withPlugin(App.cluster(2))), 2);
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @ParameterizedTest
  @EnumSource
  void healthyJobRaisesNoAlarm(CometJob job) {
    app.log.clear();
    Repairs.assertHealthy(app, job);
  }

  static List<Arguments> cases() {
    List<Arguments> cases = new ArrayList<>();
    for (CometJob job : CometJob.values()) {
      cases.addAll(Repairs.everyFault(job, Place.DRIVER_OBJECT));
    }
    for (Place place :
        Arrays.asList(
            Place.SERIALIZED_CACHE, Place.EXECUTOR_CACHE, Place.EXECUTOR_CACHE_AFTER_READS)) {
      for (Fault fault :
          Arrays.asList(
              Fault.SEVERAL_STATUSES,
              Fault.WRONG_MAP_ID,
              Fault.SLOT_NULL,
              Fault.LOCATION_CHANGED)) {
        cases.add(Arguments.of(CometJob.COMPRESSED, fault, place));
      }
      cases.add(Arguments.of(CometJob.HIGHLY_COMPRESSED, Fault.AVERAGE_ZEROED, place));
    }
    // Comet's manager hands an RDD's shuffle to Spark's writers.
    cases.add(Arguments.of(RddJob.COMPRESSED, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT));
    return cases;
  }

  @ParameterizedTest
  @MethodSource("cases")
  void returnsTheRightRowsByTheCheapestCure(Job job, Fault fault, Place place) {
    Repairs.assertRepaired(app, job, fault, place);
  }

  @Test
  void rerunsTheMapsThatCannotBeRebuilt() {
    Repairs.assertRerun(app, CometJob.COMPRESSED, Fault.FIVE_STAMPS);
  }

  @Test
  void cachedBytesThatHaveChangedAreMadeAgain() {
    app.log.clear();
    Job.Staged staged = CometJob.COMPRESSED.stage(app);
    staged.shuffle.serialized()[0] = 7;
    assertEquals(CometJob.COMPRESSED.expectedRows(), staged.rows());
    assertEquals(1, app.log.incidents().size());
  }

  /** The columnar shuffle takes its rows from one of Spark's own operators. */
  @ParameterizedTest
  @CsvSource({
    "native, CometNativeShuffle, 8",
    "jvm, CometColumnarShuffle, 8",
    "jvm, CometColumnarShuffle, 4"
  })
  void badBlockIsHealedWithCometStillOn(String mode, String operator, int partitions)
      throws IOException {
    for (FileFault fault : Arrays.asList(FileFault.BLOCKS_SWAPPED, FileFault.BIT_IN_DATA)) {
      CometRows rows = new CometRows(app, mode, partitions, "id");
      assertTrue(rows.plan.contains(operator), rows.plan);
      if (mode.equals("jvm")) {
        BadBlocks.assertSparksChecksumsFit(rows.shuffle, 0);
      }
      fault.strike(rows.shuffle, new SplittableRandom(1));
      BadBlocks.assertHealed(app, CometRows.EXPECTED, rows::read, rows.shuffle);
    }
    assertEquals(1, App.metric("guardsBlocks") * App.metric("guardsReruns"));
    assertEquals(0, App.metric("guardsRowCounts") + App.metric("protected"));
  }

  @Test
  void shuffleOfAnRddIsSealedToo() {
    BadBlocks.assertHealed(app, Rows.rdd(app), FileFault.BIT_IN_DATA);
  }

  /** Only the last reader meets the bad block, so the others' results are kept by then. */
  @Test
  void rerunThatDiffersFailsTheJobThoughRowsAreNotCounted() {
    CometRows rows = new CometRows(app, "jvm", 8, "drawn()");
    FileFault.flip(rows.shuffle, 0, 7);
    BadBlocks.assertSays(
        assertThrows(SparkException.class, rows::read).getMessage(),
        "shuffle-seal had map 0",
        "drawn");
  }
}
