package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** A driver that has only the plain-Java fallback. */
public class NoNativeLibraryIT {
  @Test
  void saysThatTheLedgerIsOffAndStillHealsStatusesAndBlocks()
      throws IOException, InterruptedException {
    OwnDriver.run(
        NoNativeLibraryIT.class,
        "--driver-java-options",
        "-Dshuffleseal.native=off -XX:TieredStopAtLevel=1");
  }

  public static void main(String[] args) {
    try (App app = new App(App.withPlugin(App.local()))) {
      assertEquals(
          1,
          app.log.startingWith("WARN shuffle-seal does not guard row counts: the driver").size());
      Repairs.assertRepaired(app, RddJob.COMPRESSED, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT);
      BadBlocks.assertHealed(app, Rows.sql(app), FileFault.BIT_IN_DATA);
      assertEquals(Arrays.asList(), app.takeAccounts());
      assertEquals(0, App.metric("protected"));
    }
  }
}
