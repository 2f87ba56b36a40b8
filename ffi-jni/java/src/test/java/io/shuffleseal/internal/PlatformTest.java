package io.shuffleseal.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlatformTest {
  @ParameterizedTest
  @CsvSource({
    "Linux, amd64, false, x86_64-unknown-linux-gnu",
    "Linux, aarch64, true, aarch64-unknown-linux-musl",
    "Mac OS X, x86_64, false, x86_64-apple-darwin",
    "Mac OS X, aarch64, false, aarch64-apple-darwin",
    "Windows 11, amd64, false, x86_64-windows-11"
  })
  void platformsAreNamedAsRustTargets(String os, String cpu, boolean musl, String target) {
    assertEquals(target, Platform.target(os, cpu, musl));
  }

  @ParameterizedTest
  @CsvSource({
    "/lib/ld-musl-aarch64.so.1, true",
    "/usr/lib/x86_64-linux-musl/libc.so, true",
    "/usr/lib/x86_64-linux-gnu/libc.so.6, false",
    "/home/musl/x86_64-unknown-linux-musl/libshuffle_seal_jni.so, false"
  })
  void muslIsKnownByItsMappedLoader(String library, boolean musl, @TempDir Path folder)
      throws IOException {
    String mapping = "7f0000000000-7f0000014000 r--p 00000000 08:01 42    ";
    Path maps =
        Files.write(
            folder.resolve("maps"),
            Arrays.asList(mapping + "/opt/jdk/bin/java", mapping + library));
    assertEquals(musl, Platform.runsOnMusl(maps.toString()));
  }
}
