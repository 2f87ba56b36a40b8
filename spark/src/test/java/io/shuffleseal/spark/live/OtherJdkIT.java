package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The whole ladder once, for the JDKs that the other tests do not run on. */
@Tag("other-jdk")
class OtherJdkIT {
  @Test
  void protectsDriverAndExecutorOnThisJdk() {
    String jdk = System.getenv("EXPECTED_JDK");
    try (App app = App.start(App.withPlugin(App.cluster(1)).set(App.ALGORITHM, "CRC32C"), 1)) {
      assertEquals(jdk, System.getProperty("java.specification.version"));
      assertEquals(
          Arrays.asList(jdk),
          app.onEachExecutor(() -> System.getProperty("java.specification.version")));
      Repairs.assertHealthy(app, RddJob.HIGHLY_COMPRESSED);
      Repairs.assertRepaired(app, RddJob.COMPRESSED, Fault.BLOCK_EMPTIED, Place.SERIALIZED_CACHE);
      Repairs.assertRepaired(
          app, RddJob.HIGHLY_COMPRESSED, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT);
      Repairs.assertRerun(app, RddJob.COMPRESSED, Fault.STAMP);
      BadBlocks.assertHealed(app, Rows.sql(app), FileFault.BIT_IN_DATA);
      BadBlocks.assertHealed(app, Rows.combined(app), FileFault.BLOCKS_SWAPPED);
    }
  }
}
