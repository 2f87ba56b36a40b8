package io.shuffleseal;

import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.Random;
import org.roaringbitmap.RoaringBitmap;

/** A set of non-empty partitions, in each of the four shapes. */
final class MapOutput {
  final int partitions;
  final BitSet nonEmpty;

  MapOutput(int partitions, BitSet nonEmpty) {
    this.partitions = partitions;
    this.nonEmpty = nonEmpty;
  }

  /** Partitions come in runs of random length, of which the given share is non-empty. */
  static MapOutput random(Random random, int partitions, double density, int longestRun) {
    BitSet nonEmpty = new BitSet();
    for (int start = 0; start < partitions; ) {
      int end = Math.min(partitions, start + 1 + random.nextInt(longestRun));
      nonEmpty.set(start, end, random.nextDouble() < density);
      start = end;
    }
    return new MapOutput(partitions, nonEmpty);
  }

  /** Each length has one bit set, and every bit gets its turn. */
  long[] lengths() {
    long[] lengths = new long[partitions];
    nonEmpty.stream().forEach(partition -> lengths[partition] = 1L << partition);
    return lengths;
  }

  byte[] compressedSizes() {
    byte[] sizes = new byte[partitions];
    nonEmpty.stream().forEach(partition -> sizes[partition] = (byte) (1 + partition % 255));
    return sizes;
  }

  byte[] index() {
    ByteBuffer index = ByteBuffer.allocate((partitions + 1) * Long.BYTES).putLong(0);
    long offset = 0;
    for (int partition = 0; partition < partitions; partition++) {
      offset += nonEmpty.get(partition) ? 1L << (partition % 37) : 0;
      index.putLong(offset);
    }
    return index.array();
  }

  byte[] emptyBlocks(boolean runs) {
    RoaringBitmap empty = new RoaringBitmap();
    nonEmpty.stream().forEach(empty::add);
    empty.flip(0L, (long) partitions);
    return serialize(empty, runs);
  }

  static byte[] serialize(RoaringBitmap bitmap, boolean runs) {
    if (runs) {
      bitmap.runOptimize();
    } else {
      bitmap.removeRunCompression();
    }
    ByteBuffer bytes = ByteBuffer.allocate(bitmap.serializedSizeInBytes());
    bitmap.serialize(bytes);
    return bytes.array();
  }
}
