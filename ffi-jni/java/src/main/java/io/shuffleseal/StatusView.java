package io.shuffleseal;

import static io.shuffleseal.NonEmptyChecksum.MAX_PARTITIONS;

import io.shuffleseal.internal.Seal;
import io.shuffleseal.internal.Seal.Shape;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.zip.CRC32;

/**
 * Everything about one map's status that a stamp seals. It refers to the caller's arrays, without
 * copying them.
 *
 * <p>The sizes are sealed as they are stored, so verify them in the shape that was stamped.
 */
public final class StatusView {
  private static final int LENGTHS_PER_UPDATE = 512;

  private final int shuffleId;
  private final int mapIndex;
  private final long mapId;
  private final Shape shape;
  private final int partitions;
  private final long[] lengths;
  private final byte[] bytes;
  private final byte[] extra;

  private StatusView(
      int shuffleId,
      int mapIndex,
      long mapId,
      Shape shape,
      int partitions,
      long[] lengths,
      byte[] bytes,
      byte[] extra) {
    if (partitions < 0 || partitions > MAX_PARTITIONS) {
      throw new IllegalArgumentException(
          partitions + " partitions are out of range: expected 0 to " + MAX_PARTITIONS);
    }
    this.shuffleId = shuffleId;
    this.mapIndex = mapIndex;
    this.mapId = mapId;
    this.shape = shape;
    this.partitions = partitions;
    this.lengths = lengths;
    this.bytes = bytes;
    this.extra = Objects.requireNonNull(extra, "extra");
  }

  /**
   * A status that keeps each partition's length.
   *
   * @param extra whatever else decides what a reader fetches; may be empty
   */
  public static StatusView ofLengths(
      int shuffleId, int mapIndex, long mapId, long[] lengths, byte[] extra) {
    return new StatusView(
        shuffleId, mapIndex, mapId, Shape.LENGTHS, lengths.length, lengths, null, extra);
  }

  /** A status that keeps one byte for each partition, which is 0 for an empty one. */
  public static StatusView ofCompressedSizes(
      int shuffleId, int mapIndex, long mapId, byte[] sizes, byte[] extra) {
    return new StatusView(
        shuffleId, mapIndex, mapId, Shape.COMPRESSED_SIZES, sizes.length, null, sizes, extra);
  }

  /** A status that keeps its empty partitions as a serialized Roaring bitmap. */
  public static StatusView ofEmptyBlocks(
      int shuffleId, int mapIndex, long mapId, byte[] roaring, int partitions, byte[] extra) {
    Objects.requireNonNull(roaring, "roaring");
    return new StatusView(
        shuffleId, mapIndex, mapId, Shape.EMPTY_BLOCKS, partitions, null, roaring, extra);
  }

  OptionalInt checksum(Algorithm algorithm) {
    switch (shape) {
      case LENGTHS:
        return NonEmptyChecksum.compute(lengths, algorithm);
      case COMPRESSED_SIZES:
        return NonEmptyChecksum.computeFromCompressedSizes(bytes, algorithm);
      default:
        return NonEmptyChecksum.computeFromEmptyBlocks(bytes, partitions, algorithm);
    }
  }

  /** The seal that belongs in the last four bytes of {@code stamp}. */
  int seal(byte[] stamp) {
    ByteBuffer header = ByteBuffer.allocate(Seal.headerLength(stamp.length, extra.length));
    Seal.putHeader(header, stamp, 0, shuffleId, mapIndex, mapId, shape, partitions, extra);
    CRC32 seal = new CRC32();
    seal.update(header.array());
    if (shape == Shape.LENGTHS) {
      sealLengths(seal);
    } else {
      seal.update(bytes);
    }
    return (int) seal.getValue();
  }

  private void sealLengths(CRC32 seal) {
    ByteBuffer chunk = ByteBuffer.allocate(Math.min(partitions, LENGTHS_PER_UPDATE) * Long.BYTES);
    for (int from = 0; from < partitions; from += LENGTHS_PER_UPDATE) {
      int count = Math.min(LENGTHS_PER_UPDATE, partitions - from);
      chunk.asLongBuffer().put(lengths, from, count);
      seal.update(chunk.array(), 0, count * Long.BYTES);
    }
  }
}
