package io.shuffleseal;

import java.util.OptionalInt;

/** A checksum in a {@code long}, as the native library returns it: unsigned, or {@link #NONE}. */
final class Packed {
  static final long NONE = -1;

  private Packed() {}

  static long pack(OptionalInt checksum) {
    return checksum.isPresent() ? Integer.toUnsignedLong(checksum.getAsInt()) : NONE;
  }

  static OptionalInt unpack(long checksum) {
    return checksum == NONE ? OptionalInt.empty() : OptionalInt.of((int) checksum);
  }
}
