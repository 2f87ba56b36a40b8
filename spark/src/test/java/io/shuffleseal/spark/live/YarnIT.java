package io.shuffleseal.spark.live;

import static java.util.Collections.singletonList;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stock spark-submit on YARN, with the plugin given by --jars. Run by spark/run-yarn-tests. */
@Tag("yarn")
class YarnIT {
  private static Path confDir;
  private static MiniYarn yarn;

  @BeforeAll
  static void start() throws IOException, ReflectiveOperationException {
    confDir = Files.createTempDirectory("hadoop-conf");
    yarn = new MiniYarn(confDir);
  }

  @AfterAll
  static void stop() {
    if (yarn != null) {
      yarn.close();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"client", "cluster"})
  void damageIsHealed(String mode) throws Exception {
    assertEquals(
        singletonList("yarn " + mode + ": healed"),
        submit(mode, "spark.plugins=" + App.PLUGIN, App.ENABLED + "=true"));
  }

  @Test
  void stockSparkLosesRowsInSilence() throws Exception {
    assertEquals(singletonList("yarn cluster: lost rows"), submit("cluster"));
  }

  /** Runs {@link YarnApplication}, and returns what it wrote. */
  private static List<String> submit(String mode, String... settings) throws Exception {
    Path folder = Files.createTempDirectory(mode);
    Path outcome = folder.resolve("outcome");
    Path log = folder.resolve("spark-submit.log");
    String home = System.getenv("SPARK_HOME");
    Path junit = Paths.get(Test.class.getProtectionDomain().getCodeSource().getLocation().toURI());

    List<String> command = new ArrayList<>();
    Collections.addAll(command, home + "/bin/spark-submit", "--master", "yarn");
    Collections.addAll(command, "--deploy-mode", mode, "--driver-memory", "1g");
    Collections.addAll(command, "--num-executors", String.valueOf(YarnApplication.EXECUTORS));
    Collections.addAll(command, "--executor-memory", "512m");
    Collections.addAll(command, "--jars", home + "/lib/shuffle-seal-spark.jar," + junit);
    Collections.addAll(command, "--conf", "spark.yarn.jars=local:" + home + "/jars/*");
    Collections.addAll(command, "--conf", "spark.yarn.stagingDir=" + folder.toUri());
    // A second attempt would hide a failure of the first.
    Collections.addAll(command, "--conf", "spark.yarn.maxAppAttempts=1");
    for (String setting : settings) {
      Collections.addAll(command, "--conf", setting);
    }
    Collections.addAll(command, "--class", YarnApplication.class.getName());
    Collections.addAll(command, home + "/lib/shuffle-seal-spark-tests.jar", outcome.toString());

    ProcessBuilder submit = new ProcessBuilder(command).directory(folder.toFile());
    submit.environment().put("HADOOP_CONF_DIR", confDir.toString());
    Process process = submit.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      int status = process.waitFor();
      assertEquals(0, status, "See " + folder + "\n" + String.join("\n", Files.readAllLines(log)));
    } finally {
      process.destroyForcibly();
    }
    return Files.readAllLines(outcome);
  }
}
