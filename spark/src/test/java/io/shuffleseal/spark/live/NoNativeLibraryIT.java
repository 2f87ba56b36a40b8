package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** A driver that has only the plain-Java fallback. */
public class NoNativeLibraryIT {
  @Test
  void saysThatTheLedgerIsOffAndStillHealsStatuses() throws IOException, InterruptedException {
    OwnDriver.run(
        NoNativeLibraryIT.class,
        "--driver-java-options",
        "-Dshuffleseal.native=off -XX:TieredStopAtLevel=1");
  }

  public static void main(String[] args) {
    try (App app = new App(App.withPlugin(App.local()))) {
      assertEquals(
          1, app.log.startingWith("WARN shuffle-seal's row ledger is off: the driver").size());
      Repairs.assertRepaired(app, RddJob.COMPRESSED, Fault.BLOCK_EMPTIED, Place.DRIVER_OBJECT);
      assertEquals(Arrays.asList(), app.takeAccounts());
    }
  }
}
