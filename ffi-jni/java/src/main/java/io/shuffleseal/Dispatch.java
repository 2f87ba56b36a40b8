package io.shuffleseal;

import static java.util.Objects.requireNonNull;

import io.shuffleseal.internal.NativeLibrary;
import io.shuffleseal.internal.Prefetch;
import java.nio.ByteBuffer;
import java.util.OptionalInt;

/** Checks a call's arguments, and sends it to the native library or to plain Java. */
final class Dispatch {
  /** With fewer partitions Java is about as fast as a native call, or faster. */
  private static final int BREAK_EVEN = 64;

  /** With more partitions, copying a status into a batch costs about what its crossing does. */
  private static final int WIDEST_BATCHED = 512;

  private static final int BATCH_BYTES = 16 * 1024;

  private Dispatch() {}

  static long ofLengths(long[] lengths, Algorithm algorithm) {
    requireNonNull(lengths, "partitionLengths");
    requireNonNull(algorithm, "algorithm");
    return goesNative(lengths.length)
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
    return goesNative(source.partitions(length, partitions))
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
    if (!goesNative(source.partitions(length, partitions)) || !buffer.isDirect() || length == 0) {
      return JavaChecksum.ofBytes(source, buffer, partitions, algorithm);
    }
    // JNI would hand out the address of a closed arena's memory, where this throws.
    byte unused = buffer.get(position);
    return NativeChecksum.ofDirect(
        source.ordinal(), buffer, position, length, partitions, algorithm.ordinal());
  }

  /**
   * Carries statuses to the kernel's batch call. Reaching and pinning an array through JNI costs
   * more than copying a short one. So neighbours that are short and of one length, as a shuffle's
   * are, are copied side by side and share a pin.
   */
  static OptionalInt[] ofAllSizes(byte[][] statuses, Algorithm algorithm) {
    requireNonNull(algorithm, "algorithm");
    OptionalInt[] checksums = new OptionalInt[statuses.length];
    byte[] batch =
        new byte[Math.min(statuses.length, BATCH_BYTES / WIDEST_BATCHED) * WIDEST_BATCHED];
    Prefetch prefetch = new Prefetch();
    for (int next = 0; next < statuses.length; ) {
      int width = statuses[next].length;
      if (!goesNative(width) || width > WIDEST_BATCHED) {
        checksums[next] =
            Packed.unpack(ofBytes(Source.COMPRESSED_SIZES, statuses[next], 0, width, 0, algorithm));
        next++;
        continue;
      }
      int most = Math.min(statuses.length - next, batch.length / width);
      int rows = 1;
      while (rows < most && statuses[next + rows].length == width) {
        rows++;
      }
      prefetch.load(statuses, next, next + rows, width - 1);
      for (int row = 0; row < rows; row++) {
        System.arraycopy(statuses[next + row], 0, batch, row * width, width);
      }
      for (long checksum : NativeChecksum.ofRows(batch, rows, width, algorithm.ordinal())) {
        checksums[next++] = Packed.unpack(checksum);
      }
    }
    return checksums;
  }

  private static boolean goesNative(int partitions) {
    return NativeLibrary.isUsable() && partitions >= BREAK_EVEN;
  }

  private static void check(int partitions, Algorithm algorithm) {
    requireNonNull(algorithm, "algorithm");
    if (partitions < 0) {
      throw new IllegalArgumentException("the partition count " + partitions + " is negative");
    }
  }
}
