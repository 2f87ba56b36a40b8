package io.shuffleseal.uniffle.cluster;

import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;

/** How often a {@link PushFault} has struck, over all the JVMs of one machine. */
public final class Strikes implements Serializable {
  private static final long serialVersionUID = 1;

  private final File folder;
  private final int limit;

  Strikes(int limit) {
    this.limit = limit;
    try {
      folder = Files.createTempDirectory("strikes").toFile();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public int count() {
    return folder.list().length;
  }

  /** Counts one more, unless the limit is reached. Only one JVM can create a given file. */
  boolean claim() throws IOException {
    for (int strike = count(); strike < limit; strike++) {
      if (new File(folder, String.valueOf(strike)).createNewFile()) {
        return true;
      }
    }
    return false;
  }
}
