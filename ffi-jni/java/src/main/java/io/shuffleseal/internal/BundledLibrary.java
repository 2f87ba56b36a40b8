package io.shuffleseal.internal;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;

/** Reads the jar's library for this platform, whatever other threads do meanwhile. */
final class BundledLibrary {
  /** A failure lasts as long as the class loader, so each way in gets a second chance. */
  private static final Route[] ATTEMPTS = {
    BundledLibrary::openUnshared,
    BundledLibrary::openThroughClassLoader,
    BundledLibrary::openUnshared,
    BundledLibrary::openThroughClassLoader
  };

  private BundledLibrary() {}

  static byte[] read() throws LoadException {
    String target = Platform.target();
    String resource =
        "/META-INF/native/shuffle-seal-"
            + NativeLibrary.VERSION
            + "/"
            + target
            + "/"
            + System.mapLibraryName("shuffle_seal_jni");
    Exception firstFailure = null;
    boolean interrupted = false;
    try {
      for (Route route : ATTEMPTS) {
        // Some class loaders read through a channel, which an interrupt closes.
        interrupted |= Thread.interrupted();
        try (InputStream in = route.open(resource)) {
          if (in != null) {
            return readWhole(in);
          }
        } catch (IOException | RuntimeException e) {
          firstFailure = firstFailure == null ? e : firstFailure;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
    String cause =
        firstFailure == null
            ? "the jar has no library for " + target + ". Use a jar that has " + resource
            : resource
                + " could not be read from the jar ("
                + firstFailure
                + "). Check that the jar is whole and stays in place while the JVM runs";
    throw new LoadException(cause + ", or " + NativeLibrary.installCure());
  }

  /**
   * By default all readers of a jar's resources in a JVM share one handle, and closing any class
   * loader that has used it closes it for all. Without caches the stream has a handle of its own.
   */
  private static InputStream openUnshared(String resource) throws IOException {
    URL url = BundledLibrary.class.getResource(resource);
    if (url == null) {
      return null;
    }
    URLConnection connection = url.openConnection();
    connection.setUseCaches(false);
    return connection.getInputStream();
  }

  /** For a class loader whose resources have no URL, or none that can be opened. */
  private static InputStream openThroughClassLoader(String resource) {
    return BundledLibrary.class.getResourceAsStream(resource);
  }

  private static byte[] readWhole(InputStream in) throws IOException {
    byte[] buffer = new byte[1 << 16];
    ByteArrayOutputStream out = new ByteArrayOutputStream(buffer.length);
    for (int read = in.read(buffer); read >= 0; read = in.read(buffer)) {
      out.write(buffer, 0, read);
    }
    byte[] library = out.toByteArray();
    // The stream of an uncompressed entry can just end when its jar is closed.
    if (ElfFile.isTruncated(library)) {
      throw new EOFException("it ends early, after " + library.length + " bytes");
    }
    return library;
  }

  private interface Route {
    /** Returns null if the resource is not to be found this way. */
    InputStream open(String resource) throws IOException;
  }
}
