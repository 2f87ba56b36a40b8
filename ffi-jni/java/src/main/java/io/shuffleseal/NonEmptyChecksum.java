package io.shuffleseal;

import static java.util.Objects.requireNonNull;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.OptionalInt;

/**
 * A checksum of which partitions of a map output hold data.
 *
 * <p>It is the hash of the non-empty partitions' indices, ascending, each as four big-endian bytes.
 * If all partitions are empty there is no checksum. The four sources, which are partition lengths,
 * compressed sizes, a bitmap of empty blocks and an index file, give the same one.
 *
 * <p>Every method is thread-safe and reads its input in place, so the input must not change during
 * the call. A buffer is read from its position to its limit, whatever its byte order, and is left
 * as it was. Besides {@link NullPointerException}, the {@code compute} and {@code verify} methods
 * throw:
 *
 * <ul>
 *   <li>{@link IllegalArgumentException} for a malformed index or bitmap, or for more than {@link
 *       #MAX_PARTITIONS} partitions
 *   <li>{@link IndexOutOfBoundsException} for an offset or length outside the array
 *   <li>{@link IllegalStateException} when {@link ShuffleSeal#backend} does
 * </ul>
 */
public final class NonEmptyChecksum {
  /** The most partitions that an input may have: Spark's own ceiling for serialized shuffle. */
  public static final int MAX_PARTITIONS = 1 << 24;

  private NonEmptyChecksum() {}

  /** Checksums a mapper's partition lengths. A partition is empty if its length is 0. */
  public static OptionalInt compute(long[] partitionLengths, Algorithm algorithm) {
    return Packed.unpack(Dispatch.ofLengths(partitionLengths, algorithm));
  }

  /**
   * Checksums the sizes of a {@code CompressedMapStatus}. A partition is empty if its byte is 0.
   */
  public static OptionalInt computeFromCompressedSizes(byte[] sizes, Algorithm algorithm) {
    return computeFromCompressedSizes(sizes, 0, sizes.length, algorithm);
  }

  /** Checksums compressed sizes in a part of an array. */
  public static OptionalInt computeFromCompressedSizes(
      byte[] sizes, int offset, int length, Algorithm algorithm) {
    return Packed.unpack(
        Dispatch.ofBytes(Source.COMPRESSED_SIZES, sizes, offset, length, 0, algorithm));
  }

  /** Checksums compressed sizes in a buffer. */
  public static OptionalInt computeFromCompressedSizes(ByteBuffer sizes, Algorithm algorithm) {
    return Packed.unpack(Dispatch.ofBuffer(Source.COMPRESSED_SIZES, sizes, 0, algorithm));
  }

  /**
   * Checksums the compressed sizes of many statuses, in order. That is faster than a call for each
   * if they have a few hundred partitions: those are copied together, to share calls into native
   * code.
   */
  public static OptionalInt[] computeAllFromCompressedSizes(
      byte[][] statuses, Algorithm algorithm) {
    return Dispatch.ofAllSizes(statuses, algorithm);
  }

  /**
   * Checksums the empty blocks of a {@code HighlyCompressedMapStatus}, as {@code
   * RoaringBitmap.serialize} writes them. Values at or past {@code partitions} are ignored.
   */
  public static OptionalInt computeFromEmptyBlocks(
      byte[] bitmap, int partitions, Algorithm algorithm) {
    return computeFromEmptyBlocks(bitmap, 0, bitmap.length, partitions, algorithm);
  }

  /** Checksums a bitmap of empty blocks in a part of an array. */
  public static OptionalInt computeFromEmptyBlocks(
      byte[] bitmap, int offset, int length, int partitions, Algorithm algorithm) {
    return Packed.unpack(
        Dispatch.ofBytes(Source.EMPTY_BLOCKS, bitmap, offset, length, partitions, algorithm));
  }

  /** Checksums a bitmap of empty blocks in a buffer. */
  public static OptionalInt computeFromEmptyBlocks(
      ByteBuffer bitmap, int partitions, Algorithm algorithm) {
    return Packed.unpack(Dispatch.ofBuffer(Source.EMPTY_BLOCKS, bitmap, partitions, algorithm));
  }

  /**
   * Checksums the bytes of an {@code .index} file: big-endian offsets that start at 0 and never
   * decrease. A partition is empty if it ends where it starts.
   */
  public static OptionalInt computeFromIndex(byte[] index, Algorithm algorithm) {
    return computeFromIndex(index, 0, index.length, algorithm);
  }

  /** Checksums an index file in a part of an array. */
  public static OptionalInt computeFromIndex(
      byte[] index, int offset, int length, Algorithm algorithm) {
    return Packed.unpack(Dispatch.ofBytes(Source.INDEX, index, offset, length, 0, algorithm));
  }

  /** Checksums an index file in a buffer. */
  public static OptionalInt computeFromIndex(ByteBuffer index, Algorithm algorithm) {
    return Packed.unpack(Dispatch.ofBuffer(Source.INDEX, index, 0, algorithm));
  }

  /**
   * Checks partition lengths against their checksum. An absent checksum means that all partitions
   * are empty: it doesn't skip the check.
   *
   * @throws ChecksumMismatchException if the checksums differ, in presence or in value
   */
  public static void verify(long[] partitionLengths, Algorithm algorithm, OptionalInt expected) {
    compare(expected, compute(partitionLengths, algorithm));
  }

  /** Checks compressed sizes, as {@link #verify} checks lengths. */
  public static void verifyCompressedSizes(
      byte[] sizes, Algorithm algorithm, OptionalInt expected) {
    compare(expected, computeFromCompressedSizes(sizes, algorithm));
  }

  /** Checks compressed sizes in a part of an array, as {@link #verify} checks lengths. */
  public static void verifyCompressedSizes(
      byte[] sizes, int offset, int length, Algorithm algorithm, OptionalInt expected) {
    compare(expected, computeFromCompressedSizes(sizes, offset, length, algorithm));
  }

  /** Checks compressed sizes in a buffer, as {@link #verify} checks lengths. */
  public static void verifyCompressedSizes(
      ByteBuffer sizes, Algorithm algorithm, OptionalInt expected) {
    compare(expected, computeFromCompressedSizes(sizes, algorithm));
  }

  /** Checks a bitmap of empty blocks, as {@link #verify} checks lengths. */
  public static void verifyEmptyBlocks(
      byte[] bitmap, int partitions, Algorithm algorithm, OptionalInt expected) {
    compare(expected, computeFromEmptyBlocks(bitmap, partitions, algorithm));
  }

  /** Checks a bitmap of empty blocks in a part of an array, as {@link #verify} checks lengths. */
  public static void verifyEmptyBlocks(
      byte[] bitmap,
      int offset,
      int length,
      int partitions,
      Algorithm algorithm,
      OptionalInt expected) {
    compare(expected, computeFromEmptyBlocks(bitmap, offset, length, partitions, algorithm));
  }

  /** Checks a bitmap of empty blocks in a buffer, as {@link #verify} checks lengths. */
  public static void verifyEmptyBlocks(
      ByteBuffer bitmap, int partitions, Algorithm algorithm, OptionalInt expected) {
    compare(expected, computeFromEmptyBlocks(bitmap, partitions, algorithm));
  }

  /** Checks an index file, as {@link #verify} checks lengths. */
  public static void verifyIndex(byte[] index, Algorithm algorithm, OptionalInt expected) {
    compare(expected, computeFromIndex(index, algorithm));
  }

  /** Checks an index file in a part of an array, as {@link #verify} checks lengths. */
  public static void verifyIndex(
      byte[] index, int offset, int length, Algorithm algorithm, OptionalInt expected) {
    compare(expected, computeFromIndex(index, offset, length, algorithm));
  }

  /** Checks an index file in a buffer, as {@link #verify} checks lengths. */
  public static void verifyIndex(ByteBuffer index, Algorithm algorithm, OptionalInt expected) {
    compare(expected, computeFromIndex(index, algorithm));
  }

  /** Writes a checksum as a boolean that says whether it is present and, if so, an int. */
  public static void write(DataOutput out, OptionalInt checksum) throws IOException {
    out.writeBoolean(checksum.isPresent());
    if (checksum.isPresent()) {
      out.writeInt(checksum.getAsInt());
    }
  }

  /** Reads what {@link #write} wrote. */
  public static OptionalInt read(DataInput in) throws IOException {
    return in.readBoolean() ? OptionalInt.of(in.readInt()) : OptionalInt.empty();
  }

  private static void compare(OptionalInt expected, OptionalInt actual) {
    if (!requireNonNull(expected, "expected").equals(actual)) {
      throw new ChecksumMismatchException(Packed.pack(expected), Packed.pack(actual));
    }
  }
}
