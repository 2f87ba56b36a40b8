package io.shuffleseal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Fails a test class during which {@code -Xcheck:jni} warns, which the JVM only prints. */
public final class JniWarnings implements BeforeAllCallback, AfterAllCallback {
  private static final Pattern WARNING = Pattern.compile("(?i)warning.*(JNI|native method)");

  /** Java 8's own launcher earns a few. */
  private List<String> before;

  @Override
  public void beforeAll(ExtensionContext context) throws IOException {
    before = warnings();
  }

  @Override
  public void afterAll(ExtensionContext context) throws IOException {
    assertEquals(before, warnings(), "the stack traces are in " + System.getProperty("vm.log"));
  }

  private static List<String> warnings() throws IOException {
    return Files.readAllLines(Paths.get(System.getProperty("vm.log")), ISO_8859_1).stream()
        .filter(WARNING.asPredicate())
        .collect(Collectors.toList());
  }
}
