package io.shuffleseal.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Locale;

/** Names the platform of this JVM as Rust does, since the jar's folders are Rust's targets. */
final class Platform {
  private Platform() {}

  static String target() {
    return target(
        System.getProperty("os.name"),
        System.getProperty("os.arch"),
        runsOnMusl("/proc/self/maps"));
  }

  static String target(String osName, String osArch, boolean musl) {
    String cpu = osArch.equals("amd64") ? "x86_64" : osArch.equals("arm64") ? "aarch64" : osArch;
    if (osName.equals("Linux")) {
      return cpu + (musl ? "-unknown-linux-musl" : "-unknown-linux-gnu");
    }
    if (osName.startsWith("Mac")) {
      return cpu + "-apple-darwin";
    }
    return cpu + "-" + osName.toLowerCase(Locale.ROOT).replace(' ', '-');
  }

  /** Looks at what this process has mapped, because a machine can have both C libraries. */
  static boolean runsOnMusl(String mapsFile) {
    try (BufferedReader maps =
        new BufferedReader(new InputStreamReader(new FileInputStream(mapsFile), ISO_8859_1))) {
      for (String line = maps.readLine(); line != null; line = maps.readLine()) {
        if (line.contains("/ld-musl-") || line.endsWith("-linux-musl/libc.so")) {
          return true;
        }
      }
      return false;
    } catch (IOException | SecurityException e) {
      return false;
    }
  }
}
