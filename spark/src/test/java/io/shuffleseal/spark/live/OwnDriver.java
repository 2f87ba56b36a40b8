package io.shuffleseal.spark.live;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Runs a test's main method in a driver of its own, for what a running JVM cannot change. */
final class OwnDriver {
  private OwnDriver() {}

  /** Gives spark-submit one more option. Fails if the method does. */
  static void run(Class<?> main, String option, String value)
      throws IOException, InterruptedException {
    Path output = Files.createTempFile("driver", ".out");
    Process driver =
        new ProcessBuilder(
                "bin/spark-submit",
                option,
                value,
                "--jars",
                System.getProperty("spark.jars"),
                "--class",
                main.getName(),
                "lib/shuffle-seal-spark-tests.jar")
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      int exitStatus = driver.waitFor();
      assertEquals(0, exitStatus, new String(Files.readAllBytes(output), UTF_8));
    } finally {
      driver.destroyForcibly();
    }
  }
}
