package io.shuffleseal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Reads a Roaring bitmap of empty partitions in place, and passes the others to a digest. It
 * refuses what the kernel's {@code roaring.rs} refuses, in the same order and the same words.
 */
final class EmptyBlocks {
  private static final int COOKIE_WITHOUT_RUNS = 12346;
  private static final int COOKIE_WITH_RUNS = 12347;

  /** A bitmap with runs and fewer containers than this has no table of offsets. */
  private static final int OFFSETS_FROM = 4;

  private static final int ARRAY_LIMIT = 4096;
  private static final int CONTAINER_SPAN = 1 << 16;

  private final ByteBuffer bytes;
  private final int partitions;
  private final Digest digest;

  /** The first byte that has not been taken. */
  private int unread;

  /** The first partition that is not yet known to be empty or not. */
  private int undecided;

  private EmptyBlocks(ByteBuffer bytes, int partitions, Digest digest) {
    this.bytes = bytes;
    this.partitions = partitions;
    this.digest = digest;
  }

  /** Returns the {@link Packed} checksum of a slice, whose byte order it changes. */
  static long checksum(ByteBuffer slice, int partitions, Digest digest) {
    new EmptyBlocks(slice.order(ByteOrder.LITTLE_ENDIAN), partitions, digest).read();
    return digest.finish();
  }

  private void read() {
    int cookie = bytes.getInt(take(4));
    boolean hasRuns = (cookie & 0xFFFF) == COOKIE_WITH_RUNS;
    if (!hasRuns && cookie != COOKIE_WITHOUT_RUNS) {
      throw malformed(0, "it does not start with a Roaring cookie");
    }
    int count = hasRuns ? (cookie >>> 16) + 1 : bytes.getInt(take(4));
    if (count < 0 || count > CONTAINER_SPAN) {
      throw malformed(4, "it claims more than 65536 containers");
    }
    boolean hasOffsets = !hasRuns || count >= OFFSETS_FROM;
    int runFlags = take(hasRuns ? (count + 7) / 8 : 0);
    int descriptions = take(4 * count);
    int offsets = take(hasOffsets ? 4 * count : 0);

    for (int i = 0; i < count; i++) {
      int description = descriptions + 4 * i;
      int key = bytes.getChar(description);
      if (i > 0 && key <= bytes.getChar(description - 4)) {
        throw malformed(description, "the container keys do not ascend");
      }
      if (hasOffsets && bytes.getInt(offsets + 4 * i) != unread) {
        throw malformed(unread, "a container is not where the header says");
      }
      boolean isRuns = hasRuns && ((bytes.get(runFlags + i / 8) >> (i % 8)) & 1) == 1;
      readContainer((long) key << 16, bytes.getChar(description + 2) + 1, isRuns);
    }
    if (unread != bytes.limit()) {
      throw malformed(unread, "bytes follow the last container");
    }
    markEmpty(partitions, 0);
  }

  private void readContainer(long base, int cardinality, boolean isRuns) {
    int start = unread;
    if (!isRuns && cardinality <= ARRAY_LIMIT) {
      readArray(base, cardinality);
    } else if ((isRuns ? readRuns(base) : readBits(base)) != cardinality) {
      throw malformed(start, "a container does not hold as many values as the header says");
    }
  }

  private void readArray(long base, int cardinality) {
    int start = take(2 * cardinality);
    int previous = -1;
    for (int at = start; at < unread; at += 2) {
      int value = bytes.getChar(at);
      if (value <= previous) {
        throw malformed(start, "the values of an array container do not ascend");
      }
      markEmpty(base + value, 1);
      previous = value;
    }
  }

  /** Returns the number of values. */
  private int readRuns(long base) {
    int start = take(2);
    int found = 0;
    int end = 0;
    for (int at = take(4 * bytes.getChar(start)); at < unread; at += 4) {
      int first = bytes.getChar(at);
      int length = bytes.getChar(at + 2) + 1;
      if (first < end || first + length > CONTAINER_SPAN) {
        throw malformed(start, "the runs of a container overlap or pass its end");
      }
      markEmpty(base + first, length);
      found += length;
      end = first + length;
    }
    return found;
  }

  /** Returns the number of values. */
  private int readBits(long base) {
    int found = 0;
    markEmpty(base, 0);
    for (int at = take(CONTAINER_SPAN / 8); at < unread; at += 8) {
      long empty = bytes.getLong(at);
      found += Long.bitCount(empty);
      int count = Math.min(Long.SIZE, partitions - undecided);
      for (int bit = 0; bit < count; bit++) {
        digest.addUnlessZero(undecided + bit, (~empty >>> bit) & 1);
      }
      undecided += count;
    }
    return found;
  }

  /** Notes a run of empty partitions, and so that those since the last run are not empty. */
  private void markEmpty(long first, int length) {
    int end = (int) Math.min(first, partitions);
    for (int partition = undecided; partition < end; partition++) {
      digest.addUnlessZero(partition, 1);
    }
    undecided = (int) Math.min(first + length, partitions);
  }

  /** Takes bytes, and returns where they start. */
  private int take(int length) {
    if (length > bytes.limit() - unread) {
      throw malformed(unread, "it is truncated");
    }
    unread += length;
    return unread - length;
  }

  private static IllegalArgumentException malformed(int offset, String reason) {
    return new IllegalArgumentException(
        "malformed Roaring bitmap at byte " + offset + ": " + reason);
  }
}
