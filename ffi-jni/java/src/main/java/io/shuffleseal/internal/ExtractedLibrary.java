package io.shuffleseal.internal;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.concurrent.TimeUnit;

/**
 * A copy of the jar's library on disk, which exists only while it is being loaded. Each copy has a
 * name of its own, so class loaders and JVMs never share one, and only its user can read it.
 */
final class ExtractedLibrary implements AutoCloseable {
  static final String FOLDER_PROPERTY = "shuffleseal.native.dir";

  private static final String PREFIX = "shuffle-seal-extracted-";
  private static final String SUFFIX = ".tmp";
  private static final long ABANDONED_AFTER_MILLIS = TimeUnit.MINUTES.toMillis(10);

  private final Path path;

  private ExtractedLibrary(Path path) {
    this.path = path;
  }

  static ExtractedLibrary extract() throws LoadException {
    String target = Platform.target();
    String resource =
        "/META-INF/native/shuffle-seal-"
            + NativeLibrary.VERSION
            + "/"
            + target
            + "/"
            + System.mapLibraryName("shuffle_seal_jni");
    String folder = NativeLibrary.property(FOLDER_PROPERTY, System.getProperty("java.io.tmpdir"));
    ExtractedLibrary library = null;
    try (InputStream in = ExtractedLibrary.class.getResourceAsStream(resource)) {
      if (in == null) {
        throw new LoadException(
            "the jar has no library for "
                + target
                + ". Use a jar that has "
                + resource
                + ", or "
                + NativeLibrary.installCure());
      }
      deleteAbandoned(Paths.get(folder));
      library = new ExtractedLibrary(Files.createTempFile(Paths.get(folder), PREFIX, SUFFIX));
      library.fill(in);
      return library;
    } catch (IOException | RuntimeException e) {
      if (library != null) {
        library.close();
      }
      throw new LoadException(
          "the library could not be extracted to "
              + folder
              + " ("
              + e
              + "). Choose a writable folder with -D"
              + FOLDER_PROPERTY
              + ", or "
              + NativeLibrary.installCure());
    }
  }

  File file() {
    return path.toFile();
  }

  /** Deletes the file. A library that is loaded stays mapped. */
  @Override
  public void close() {
    delete(path);
  }

  private void fill(InputStream in) throws IOException {
    // Not a channel, which would close if the thread had been interrupted, as a killed task's is.
    try (OutputStream out = new FileOutputStream(file())) {
      byte[] buffer = new byte[1 << 16];
      for (int read = in.read(buffer); read >= 0; read = in.read(buffer)) {
        out.write(buffer, 0, read);
      }
    }
  }

  /** Deletes the copies of JVMs that were killed in the moment between extracting and loading. */
  private static void deleteAbandoned(Path folder) {
    long cutoff = System.currentTimeMillis() - ABANDONED_AFTER_MILLIS;
    try (DirectoryStream<Path> copies = Files.newDirectoryStream(folder, PREFIX + "*" + SUFFIX)) {
      for (Path copy : copies) {
        if (Files.getLastModifiedTime(copy, NOFOLLOW_LINKS).toMillis() < cutoff) {
          delete(copy);
        }
      }
    } catch (IOException | DirectoryIteratorException e) {
      // Another JVM's copy has just gone, or the folder can't be listed. The next load tries again.
    }
  }

  private static void delete(Path copy) {
    try {
      Files.deleteIfExists(copy);
    } catch (IOException e) {
      // It is another user's, or a later load will find it abandoned.
    }
  }
}
