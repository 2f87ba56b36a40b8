package io.shuffleseal.spark.internal.status;

import io.shuffleseal.internal.NativeLibrary;
import org.roaringbitmap.IntConsumer;
import org.roaringbitmap.RoaringBitmap;

/** Adds a map's tag to the column of each of its empty blocks. */
final class EmptyBlockTally {
  /** The native tally pins its arrays once, and a pin must be short. */
  private static final int MAX_NATIVE_PARTITIONS = 1 << 20;

  private EmptyBlockTally() {}

  static void addCompressedSizes(byte[] sizes, int tag, int[] columns) {
    if (isNative(columns)) {
      NativeStatus.tallySizes(sizes, tag, columns);
      return;
    }
    for (int partition = 0; partition < sizes.length; partition++) {
      columns[partition] += tag & zeroMask(sizes[partition]);
    }
  }

  static void addEmptyBlocks(byte[] roaring, int tag, int[] columns) {
    if (isNative(columns)) {
      NativeStatus.tallyBitmap(roaring, tag, columns);
      return;
    }
    RoaringBitmap emptyBlocks = Bitmaps.deserialize(roaring);
    emptyBlocks.remove((long) columns.length, 1L << Integer.SIZE);
    emptyBlocks.forEach((IntConsumer) partition -> columns[partition] += tag);
  }

  /** All ones for 0, else 0. A branch here would be mispredicted on half-empty statuses. */
  static int zeroMask(byte size) {
    return ((size & 0xFF) - 1) >> (Integer.SIZE - 1);
  }

  private static boolean isNative(int[] columns) {
    return columns.length <= MAX_NATIVE_PARTITIONS && NativeLibrary.isUsable();
  }
}
