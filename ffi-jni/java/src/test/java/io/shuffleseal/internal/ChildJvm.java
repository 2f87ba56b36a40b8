package io.shuffleseal.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.List;
import java.util.stream.Collectors;

/** A JVM that checks known answers and prints its back end, as {@code Probe} does. */
final class ChildJvm {
  final Process process;
  private final BufferedReader reader;
  private List<String> lines;

  ChildJvm(ProcessBuilder command) throws IOException {
    process = command.redirectErrorStream(true).start();
    reader = new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8));
  }

  String readLine() throws IOException {
    return reader.readLine();
  }

  /** Waits for the end. */
  String output() throws InterruptedException {
    if (lines == null) {
      lines = reader.lines().collect(Collectors.toList());
      process.waitFor();
    }
    return String.join("\n", lines);
  }

  /** Without fragments there must be no warning of ours; with them, one that has them all. */
  ChildJvm assertNative(String... warning) throws InterruptedException {
    assertSucceeded(warning);
    assertFalse(lines.contains("backend=java"), output());
    return this;
  }

  void assertJava(String... warning) throws InterruptedException {
    assertSucceeded(warning);
    assertTrue(lines.contains("backend=java"), output());
  }

  void assertFails(String... message) throws InterruptedException {
    String output = output();
    assertNotEquals(0, process.exitValue(), output);
    assertContains(lines.get(0), "IllegalStateException: shuffle-seal: ");
    assertContains(lines.get(0), message);
  }

  private void assertSucceeded(String... warning) throws InterruptedException {
    String output = output();
    assertEquals(0, process.exitValue(), output);
    assertContains(output, "backend=");
    List<String> warnings =
        lines.stream()
            .filter(line -> line.contains(": shuffle-seal: "))
            .collect(Collectors.toList());
    assertEquals(warning.length == 0 ? 0 : 1, warnings.size(), output);
    warnings.forEach(line -> assertContains(line, warning));
  }

  private static void assertContains(String text, String... fragments) {
    for (String fragment : fragments) {
      assertTrue(text.contains(fragment), "no \"" + fragment + "\" in: " + text);
    }
  }
}
