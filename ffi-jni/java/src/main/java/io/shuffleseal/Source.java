package io.shuffleseal;

/** The sources that are bytes. The ordinals are the ids in {@code checksum.rs}. */
enum Source {
  COMPRESSED_SIZES(16),
  EMPTY_BLOCKS(1),
  INDEX(64);

  /** Shorter inputs, in bytes, are done in Java before a native call would have returned. Never 0. */
  final int breakEven;

  Source(int breakEven) {
    this.breakEven = breakEven;
  }
}
