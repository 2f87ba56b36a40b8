package io.shuffleseal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.regex.Pattern;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Fails a test class once {@code -Xcheck:jni} has warned, which the JVM only prints. */
public final class JniWarnings implements AfterAllCallback {
  private static final Pattern WARNING = Pattern.compile("(?i)warning.*(JNI|native method)");

  @Override
  public void afterAll(ExtensionContext context) throws IOException {
    String log =
        new String(Files.readAllBytes(Paths.get(System.getProperty("vm.log"))), ISO_8859_1);
    assertFalse(WARNING.matcher(log).find(), log);
  }
}
