package io.shuffleseal.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** The product's jar, as built or with something wrong with it. */
final class TestJar {
  private static final String LIBRARY =
      "META-INF/native/shuffle-seal-"
          + NativeLibrary.VERSION
          + "/"
          + Platform.target()
          + "/"
          + System.mapLibraryName("shuffle_seal_jni");

  private final Map<String, byte[]> entries = new TreeMap<>();

  TestJar() throws IOException {
    Path classes = Paths.get("target", "classes");
    try (Stream<Path> files = Files.walk(classes)) {
      for (Path file : files.filter(Files::isRegularFile).toArray(Path[]::new)) {
        entries.put(classes.relativize(file).toString(), Files.readAllBytes(file));
      }
    }
  }

  /** The bytes of this platform's library, which may be changed in place. */
  byte[] library() {
    return entries.get(LIBRARY);
  }

  TestJar withoutLibraries() {
    entries.keySet().removeIf(name -> name.startsWith("META-INF/native/"));
    return this;
  }

  /** Makes its classes those of another release, whose number has the same length. */
  TestJar ofRelease(String release) {
    withoutLibraries();
    entries.replaceAll(
        (name, bytes) ->
            new String(bytes, ISO_8859_1)
                .replace(NativeLibrary.VERSION, release)
                .getBytes(ISO_8859_1));
    return this;
  }

  Path writeTo(Path jar) throws IOException {
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(jar))) {
      out.setLevel(Deflater.NO_COMPRESSION);
      for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
        out.putNextEntry(new ZipEntry(entry.getKey()));
        out.write(entry.getValue());
      }
    }
    return jar;
  }
}
