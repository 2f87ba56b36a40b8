package io.shuffleseal.spark.internal.status;

import io.shuffleseal.internal.NativeLibrary;

/** The methods of {@code ffi-jni/src/stamp.rs}. */
final class NativeStatus {
  static {
    NativeLibrary.bind(NativeStatus.class, "stamp");
  }

  private NativeStatus() {}

  static native void tallySizes(byte[] sizes, int tag, int[] columns);

  static native void tallyBitmap(byte[] roaring, int tag, int[] columns);
}
