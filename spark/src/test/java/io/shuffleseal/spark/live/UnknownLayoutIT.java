package io.shuffleseal.spark.live;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.IOUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.CompressedMapStatus;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A Spark whose status class has changed: here, a field has another name. */
public class UnknownLayoutIT {
  private static final String STATUS = "org/apache/spark/scheduler/CompressedMapStatus.class";

  @Test
  void isRefusedByNameOrRunUnprotected(@TempDir Path classes)
      throws IOException, InterruptedException {
    try (InputStream stock = CompressedMapStatus.class.getResourceAsStream("/" + STATUS)) {
      String renamed =
          IOUtils.toString(stock, ISO_8859_1).replace("compressedSizes", "compressedSIZES");
      Files.createDirectories(classes.resolve(STATUS).getParent());
      Files.write(classes.resolve(STATUS), renamed.getBytes(ISO_8859_1));
    }
    OwnDriver.run(UnknownLayoutIT.class, "--driver-class-path", classes.toString());
  }

  /** Runs on the changed Spark. */
  public static void main(String[] args) {
    SparkConf conf = App.withPlugin(App.local());
    String message =
        assertThrows(UnsupportedOperationException.class, () -> new App(conf)).getMessage();
    for (String part : new String[] {App.SPARK_VERSION, "CompressedMapStatus", "compressedSIZES"}) {
      assertTrue(message.contains(part), message);
    }
    try (App app = new App(conf.set(App.ON_UNSUPPORTED, "warn"))) {
      assertEquals(RddJob.COMPRESSED.expectedRows(), RddJob.COMPRESSED.stage(app).rows());
      assertEquals(0, App.metric("protected"));
      List<String> warnings = app.log.startingWith("WARN");
      assertTrue(
          warnings.size() == 1 && warnings.get(0).contains("UNPROTECTED"), warnings::toString);
    }
  }
}
