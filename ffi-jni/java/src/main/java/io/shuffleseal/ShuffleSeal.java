package io.shuffleseal;

import io.shuffleseal.internal.NativeLibrary;

/** What is running. */
public final class ShuffleSeal {
  private ShuffleSeal() {}

  /**
   * Names the native back end in use, such as {@code avx2}, or {@code java} for the fallback. This
   * loads the library, so a call at start-up keeps that out of the first task.
   *
   * @throws IllegalStateException if {@code shuffleseal.native} or {@code SHUFFLE_SEAL_BACKEND}
   *     asks for something that can't be had
   */
  public static String backend() {
    return NativeLibrary.isUsable() ? NativeLibrary.backend() : "java";
  }

  /** Returns this release's number, such as {@code 0.1.0}. */
  public static String version() {
    return NativeLibrary.VERSION;
  }
}
