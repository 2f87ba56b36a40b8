package io.shuffleseal;

import java.util.Locale;

/** The hash that a checksum uses. */
public enum Algorithm {
  // The ordinals are the ids of the native library.

  /** The IEEE CRC, as {@link java.util.zip.CRC32}. Choose this unless you must match another. */
  CRC32,
  /**
   * As {@link java.util.zip.Adler32}. It is weak on this input: partitions {1, 5, 7} and {2, 3, 8}
   * have the same checksum.
   */
  ADLER32,
  /** The Castagnoli CRC, as {@code java.util.zip.CRC32C}, on Java 8 too. */
  CRC32C;

  /**
   * Finds an algorithm by its name, in any letter case.
   *
   * @throws IllegalArgumentException for any other name
   */
  public static Algorithm parse(String name) {
    String wanted = name.toLowerCase(Locale.ROOT);
    for (Algorithm algorithm : values()) {
      if (algorithm.name().toLowerCase(Locale.ROOT).equals(wanted)) {
        return algorithm;
      }
    }
    throw new IllegalArgumentException(
        "unknown algorithm \""
            + name.replaceAll("\\p{Cc}", "?")
            + "\": expected CRC32, ADLER32 or CRC32C");
  }
}
