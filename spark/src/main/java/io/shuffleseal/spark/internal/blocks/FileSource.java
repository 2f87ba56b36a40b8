package io.shuffleseal.spark.internal.blocks;

import io.shuffleseal.BlockSource;
import java.io.Closeable;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** A part of a file, read through a window of a fixed size. A thread has one open at a time. */
final class FileSource implements BlockSource, Closeable {
  /** It stays in the second-level cache between the read and the CRC. */
  private static final int WINDOW_BYTES = 128 << 10;

  private static final ThreadLocal<ByteBuffer> WINDOW =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(WINDOW_BYTES));

  private final FileChannel file;
  private final long fileSize;
  private final long offset;
  private long size;
  private final ByteBuffer window = WINDOW.get();
  private long windowStart;
  private long windowEnd;

  FileSource(File file, long offset, long size) throws IOException {
    this.fileSize = file.length();
    this.file = FileChannel.open(file.toPath());
    this.offset = offset;
    this.size = size;
  }

  @Override
  public long size() {
    return size;
  }

  /** Leaves out the bytes that the file does not have. */
  FileSource cutToFile() {
    size = offset < 0 ? 0 : Math.max(0, Math.min(size, fileSize - offset));
    return this;
  }

  /** Throws {@link EOFException} if the file does not have these bytes. */
  @Override
  public ByteBuffer read(long position, long length) throws IOException {
    int count = (int) Math.min(length, WINDOW_BYTES);
    if (position < windowStart || position + count > windowEnd) {
      // A batch is proven from its end, so the window reaches back from what is asked for.
      load(Math.max(0, position + count - WINDOW_BYTES), position + count);
    }
    int from = (int) (position - windowStart);
    window.limit(from + count).position(from);
    return window;
  }

  private void load(long start, long end) throws IOException {
    if (offset < 0 || end > fileSize - offset) {
      throw new EOFException();
    }
    windowEnd = 0;
    window.clear().limit((int) (end - start));
    while (window.hasRemaining()) {
      if (file.read(window, offset + start + window.position()) < 0) {
        throw new EOFException();
      }
    }
    windowStart = start;
    windowEnd = end;
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
