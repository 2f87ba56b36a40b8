package io.shuffleseal.spark.internal.blocks;

import io.shuffleseal.BlockSealer;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;

/** The blocks of a fetch without their trailers, which is what stock Spark would have fetched. */
final class Payloads extends InputStream {
  private final InputStream sealed;
  private final long[] lengths;
  private final Closeable onClose;
  private final byte[] scratch = new byte[BlockSealer.TRAILER_LENGTH];
  private int block;
  private long left;

  /** In {@code sealed}, a trailer follows each payload, which has one of these lengths. */
  Payloads(InputStream sealed, long[] lengths, Closeable onClose) {
    this.sealed = sealed;
    this.lengths = lengths;
    this.onClose = onClose;
    left = lengths.length == 0 ? 0 : lengths[0];
  }

  @Override
  public int read() throws IOException {
    return read(scratch, 0, 1) < 0 ? -1 : scratch[0] & 0xFF;
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    if (length == 0) {
      return 0;
    }
    while (left == 0) {
      if (block + 1 >= lengths.length) {
        return -1;
      }
      for (int skipped = 0; skipped < scratch.length; ) {
        skipped += readSealed(scratch, 0, scratch.length - skipped);
      }
      left = lengths[++block];
    }
    int count = readSealed(bytes, offset, (int) Math.min(length, left));
    left -= count;
    return count;
  }

  private int readSealed(byte[] bytes, int offset, int length) throws IOException {
    int count = sealed.read(bytes, offset, length);
    if (count < 0) {
      // Spark's deserializers would take an EOFException for the end of the rows.
      throw new IOException("a shuffle file was cut short after its blocks were proven");
    }
    return count;
  }

  @Override
  public int available() {
    long next = block + 1 < lengths.length ? lengths[block + 1] : 0;
    return (int) Math.min(Integer.MAX_VALUE, left > 0 ? left : next);
  }

  @Override
  public void close() throws IOException {
    left = 0;
    block = lengths.length;
    onClose.close();
  }
}
