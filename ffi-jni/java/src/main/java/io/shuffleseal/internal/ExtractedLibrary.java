package io.shuffleseal.internal;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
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
    byte[] bytes = BundledLibrary.read();
    String folder = NativeLibrary.property(FOLDER_PROPERTY, System.getProperty("java.io.tmpdir"));
    ExtractedLibrary library = null;
    try {
      deleteAbandoned(Paths.get(folder));
      library = new ExtractedLibrary(Files.createTempFile(Paths.get(folder), PREFIX, SUFFIX));
      library.fill(bytes);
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

  private void fill(byte[] bytes) throws IOException {
    // Not a channel, which would close if the thread had been interrupted, as a killed task's is.
    try (OutputStream out = new FileOutputStream(file())) {
      out.write(bytes);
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
