package io.shuffleseal.spark.live;

import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;

/** A latch that works across the JVMs of one machine. */
public final class Gate implements Serializable {
  private static final long serialVersionUID = 1;

  private final File folder;
  private final int count;

  /** A gate that opens after so many calls of {@link #countDown}. */
  public Gate(int count) {
    this.count = count;
    try {
      folder = Files.createTempDirectory("gate").toFile();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Gate(File folder) {
    this.folder = folder;
    this.count = 1;
  }

  /** The gate of this {@link #name}, which must open at the first call. */
  static Gate named(String name) {
    return new Gate(new File(name));
  }

  String name() {
    return folder.getPath();
  }

  public void countDown() {
    try {
      Files.createTempFile(folder.toPath(), "arrival", "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void await() {
    Await.until("the gate opens", this::isOpen);
  }

  public boolean isOpen() {
    return folder.list().length >= count;
  }
}
