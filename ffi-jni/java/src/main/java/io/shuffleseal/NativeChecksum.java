package io.shuffleseal;

import io.shuffleseal.internal.NativeLibrary;
import java.nio.ByteBuffer;

/** The methods of {@code checksum.rs}. Their results are {@link Packed}. */
final class NativeChecksum {
  static {
    NativeLibrary.bind(NativeChecksum.class, "checksum");
  }

  private NativeChecksum() {}

  static long ofLengths(long[] lengths, int algorithm) {
    return ofLengths(lengths, lengths.length, algorithm);
  }

  private static native long ofLengths(long[] lengths, int count, int algorithm);

  static native long ofBytes(
      int source, byte[] bytes, int offset, int length, int partitions, int algorithm);

  static native long ofDirect(
      int source, ByteBuffer buffer, int offset, int length, int partitions, int algorithm);

  /** Checksums each of {@code rows} compressed sizes that lie side by side, all under one pin. */
  static native long[] ofRows(byte[] sizes, int rows, int width, int algorithm);
}
