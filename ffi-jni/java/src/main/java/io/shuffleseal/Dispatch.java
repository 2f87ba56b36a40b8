package io.shuffleseal;

import static java.util.Objects.requireNonNull;

import io.shuffleseal.internal.NativeLibrary;
import java.nio.ByteBuffer;

/** Checks a call's arguments, and sends it to the native library or to plain Java. */
final class Dispatch {
  /** Fewer lengths are done in Java before a native call would have returned. */
  private static final int LENGTHS_BREAK_EVEN = 8;

  private Dispatch() {}

  static long ofLengths(long[] lengths, Algorithm algorithm) {
    requireNonNull(lengths, "partitionLengths");
    requireNonNull(algorithm, "algorithm");
    return NativeLibrary.isUsable() && lengths.length >= LENGTHS_BREAK_EVEN
        ? NativeChecksum.ofLengths(lengths, algorithm.ordinal())
        : JavaChecksum.ofLengths(lengths, algorithm);
  }

  static long ofBytes(
      Source source, byte[] bytes, int offset, int length, int partitions, Algorithm algorithm) {
    if (offset < 0 || length < 0 || length > bytes.length - offset) {
      throw new IndexOutOfBoundsException(
          "offset "
              + offset
              + " and length "
              + length
              + " don't fit an array of "
              + bytes.length
              + " bytes");
    }
    check(partitions, algorithm);
    return NativeLibrary.isUsable() && length >= source.breakEven
        ? NativeChecksum.ofBytes(
            source.ordinal(), bytes, offset, length, partitions, algorithm.ordinal())
        : JavaChecksum.ofBytes(
            source, ByteBuffer.wrap(bytes, offset, length), partitions, algorithm);
  }

  static long ofBuffer(Source source, ByteBuffer buffer, int partitions, Algorithm algorithm) {
    int position = buffer.position();
    int length = buffer.remaining();
    if (buffer.hasArray()) {
      return ofBytes(
          source, buffer.array(), buffer.arrayOffset() + position, length, partitions, algorithm);
    }
    check(partitions, algorithm);
    // A read-only heap buffer hides its array, so only Java can read it without a copy.
    if (!NativeLibrary.isUsable() || !buffer.isDirect() || length < source.breakEven) {
      return JavaChecksum.ofBytes(source, buffer, partitions, algorithm);
    }
    // JNI would hand out the address of a closed arena's memory, where this throws.
    byte unused = buffer.get(position);
    return NativeChecksum.ofDirect(
        source.ordinal(), buffer, position, length, partitions, algorithm.ordinal());
  }

  private static void check(int partitions, Algorithm algorithm) {
    requireNonNull(algorithm, "algorithm");
    if (partitions < 0) {
      throw new IllegalArgumentException("the partition count " + partitions + " is negative");
    }
  }
}
