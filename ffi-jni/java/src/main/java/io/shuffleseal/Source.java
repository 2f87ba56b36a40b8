package io.shuffleseal;

/** The sources that are bytes. The ordinals are the ids in {@code checksum.rs}. */
enum Source {
  COMPRESSED_SIZES,
  EMPTY_BLOCKS,
  INDEX;

  /** The partitions in an input of {@code length} bytes. A bitmap's have to be {@code stated}. */
  int partitions(int length, int stated) {
    return this == COMPRESSED_SIZES ? length : this == INDEX ? length / Long.BYTES - 1 : stated;
  }
}
