package io.shuffleseal.spark.internal.blocks;

import io.netty.buffer.ByteBuf;
import io.shuffleseal.BlockSealer;
import io.shuffleseal.BlockSource;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NettyManagedBuffer;
import org.apache.spark.util.ByteBufferInputStream;

/**
 * The bytes of one fetch, first to be proven and then to be decoded. Both see the same memory,
 * except for a large part of a file, which is read twice so that no memory grows with it.
 */
final class FetchedBytes implements Closeable {
  /** A part of a file up to this size is read once, into memory. */
  static final int READ_ONCE = 1 << 20;

  final BlockSource source;

  /** The bytes once more, if they are not to be read from Spark's own stream. */
  private final InputStream copy;

  private final Closeable release;

  private FetchedBytes(BlockSource source, InputStream copy, Closeable release) {
    this.source = source;
    this.copy = copy;
    this.release = release;
  }

  static boolean needsRoom(ManagedBuffer fetched) {
    return fetched instanceof FileSegmentManagedBuffer && fetched.size() <= READ_ONCE;
  }

  /**
   * Reads a small part of a file into {@code room}. It may turn out shorter than its index says.
   */
  static FetchedBytes read(InputStream file, int size, byte[] room) throws IOException {
    int length = 0;
    // Java copies each read through native memory of that size, so small steps stay in the cache.
    for (int count; length < size; length += count) {
      count = file.read(room, length, Math.min(size - length, 64 << 10));
      if (count < 0) {
        break;
      }
    }
    return new FetchedBytes(
        BlockSource.of(ByteBuffer.wrap(room, 0, length)),
        new ByteArrayInputStream(room, 0, length),
        () -> {});
  }

  static FetchedBytes inPlace(ManagedBuffer fetched) throws IOException {
    if (fetched instanceof FileSegmentManagedBuffer) {
      FileSegmentManagedBuffer part = (FileSegmentManagedBuffer) fetched;
      FileSource file = new FileSource(part.getFile(), part.getOffset(), part.size());
      return new FetchedBytes(file, null, file);
    }
    if (fetched instanceof NettyManagedBuffer) {
      ByteBuf frame = (ByteBuf) fetched.convertToNetty();
      return new FetchedBytes(new Pieces(frame.nioBuffers()), null, frame::release);
    }
    ByteBuffer bytes = fetched.nioByteBuffer();
    return new FetchedBytes(BlockSource.of(bytes), new ByteBufferInputStream(bytes), () -> {});
  }

  static int crcOf(BlockSource bytes) throws IOException {
    BlockSealer sum = new BlockSealer();
    while (sum.length() < bytes.size()) {
      sum.update(bytes.read(sum.length(), bytes.size() - sum.length()));
    }
    return sum.payloadCrc();
  }

  /** The bytes that are really there, which for a file that is cut short are fewer. */
  BlockSource present() {
    return source instanceof FileSource ? ((FileSource) source).cutToFile() : source;
  }

  /** The stream to decode from, given Spark's own. It outlives {@link #close}. */
  InputStream stream(InputStream stock) {
    return copy == null ? stock : copy;
  }

  @Override
  public void close() throws IOException {
    release.close();
  }

  /** A network frame, which Netty keeps in the pieces in which it arrived. */
  private static final class Pieces implements BlockSource {
    private final ByteBuffer[] pieces;

    /** Where each piece starts, and then the size. */
    private final long[] starts;

    Pieces(ByteBuffer[] frame) {
      pieces = new ByteBuffer[frame.length];
      starts = new long[frame.length + 1];
      for (int i = 0; i < frame.length; i++) {
        pieces[i] = frame[i].slice();
        starts[i + 1] = starts[i] + pieces[i].remaining();
      }
    }

    @Override
    public long size() {
      return starts[pieces.length];
    }

    @Override
    public ByteBuffer read(long position, long length) {
      int found = Arrays.binarySearch(starts, position);
      int i = found < 0 ? -found - 2 : found;
      while (starts[i + 1] == position) {
        i++; // A piece may be empty.
      }
      int end = (int) (Math.min(position + length, starts[i + 1]) - starts[i]);
      pieces[i].limit(end).position((int) (position - starts[i]));
      return pieces[i];
    }
  }
}
