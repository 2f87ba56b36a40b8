package io.shuffleseal.spark.internal.blocks;

import io.shuffleseal.BlockSealer;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Supplier;

/** Sums the bytes that pass through it, and may add a trailer as it is closed. */
final class SealingStream extends OutputStream {
  private final OutputStream out;
  private final Supplier<byte[]> trailer;
  private final BlockSealer[] sums;
  private boolean isClosed;

  SealingStream(OutputStream out, Supplier<byte[]> trailer, BlockSealer... sums) {
    this.out = out;
    this.trailer = trailer;
    this.sums = sums;
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    for (BlockSealer sum : sums) {
      sum.update(bytes, offset, length);
    }
    out.write(bytes, offset, length);
  }

  /** Spark flushes just before it closes. Passing that on would cost each trailer a system call. */
  @Override
  public void flush() {}

  @Override
  public void close() throws IOException {
    if (!isClosed) {
      isClosed = true;
      try (OutputStream closing = out) {
        byte[] end = trailer.get();
        closing.write(end, 0, end.length);
      }
    }
  }
}
