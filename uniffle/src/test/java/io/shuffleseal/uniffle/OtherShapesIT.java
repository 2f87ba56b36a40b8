package io.shuffleseal.uniffle;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.shuffleseal.uniffle.cluster.Cluster;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Scenarios that need an application of their own. */
class OtherShapesIT {
  @ParameterizedTest
  @EnumSource(names = {"REPLICAS", "SPECULATION"})
  void jobEndsWithTheRightRows(Bed.Shape shape) {
    try (Cluster cluster = Cluster.start(Bed.SERVERS);
        Bed bed = new Bed(cluster, Bed.SEALED, shape)) {
      List<Scenario> scenarios = Scenario.of(shape);
      for (Scenario scenario : scenarios) {
        if (scenario != scenarios.get(0)) {
          bed.reset();
        }
        assertEquals("right", RetryIT.describe(scenario.run(bed)), scenario.name);
        assertEquals(scenario.needsRetry, !bed.retries().isEmpty(), scenario.name);
      }
    }
  }
}
