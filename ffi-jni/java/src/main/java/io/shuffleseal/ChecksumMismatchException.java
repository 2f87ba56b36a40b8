package io.shuffleseal;

import java.util.OptionalInt;

/** The input is well-formed, but its non-empty partitions are not those that were checksummed. */
public final class ChecksumMismatchException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  // Packed, because Spark serializes a task's exception and OptionalInt is not serializable.
  private final long expected;
  private final long actual;

  ChecksumMismatchException(long expected, long actual) {
    super("checksum mismatch: expected " + show(expected) + ", found " + show(actual));
    this.expected = expected;
    this.actual = actual;
  }

  /** Returns the checksum that the caller gave. */
  public OptionalInt expected() {
    return Packed.unpack(expected);
  }

  /** Returns the checksum of the input. */
  public OptionalInt actual() {
    return Packed.unpack(actual);
  }

  private static String show(long checksum) {
    return checksum == Packed.NONE ? "none" : String.format("%08x", checksum);
  }
}
