package io.shuffleseal;

import io.shuffleseal.internal.Trailer;
import java.nio.ByteBuffer;

/**
 * Makes the trailer that ends a shuffle block, and binds its bytes to its place.
 *
 * <pre>{@code
 * BlockSealer sealer = new BlockSealer();
 * sealer.update(payload, 0, payload.length); // As often as there are pieces.
 * out.write(payload);
 * out.write(sealer.finish(new BlockPlace(shuffleId, mapId, partition)));
 * }</pre>
 *
 * <p>A batch is sealed blocks back to back, and one sealer serves them in turn. It is for one
 * thread at a time. Trailers are the same in Java, Rust and C, with or without the native library.
 */
public final class BlockSealer {
  /** The bytes that a trailer adds to its block. */
  public static final int TRAILER_LENGTH = Trailer.LENGTH;

  private final BlockCrc crc = new BlockCrc();
  private long length;

  /** Starts on a block without any bytes. */
  public BlockSealer() {}

  /** Takes the next piece of the payload. */
  public void update(byte[] bytes, int offset, int count) {
    crc.update(bytes, offset, count);
    length += count;
  }

  /** Takes the buffer's remaining bytes as the next piece, and moves its position to its limit. */
  public void update(ByteBuffer bytes) {
    length += bytes.remaining();
    crc.update(bytes);
  }

  /** The length of the payload so far. */
  public long length() {
    return length;
  }

  /** The CRC-32C of the payload so far. Unlike the trailer's, it does not depend on the place. */
  public int payloadCrc() {
    return crc.value();
  }

  /**
   * Returns the trailer for the pieces so far, and starts on the next block.
   *
   * @throws IllegalStateException if the payload has 2^40 bytes or more
   */
  public byte[] finish(BlockPlace place) {
    if (length > Trailer.MAX_PAYLOAD) {
      throw new IllegalStateException(
          "a block of " + length + " bytes is over the limit of " + Trailer.MAX_PAYLOAD);
    }
    ByteBuffer trailer = ByteBuffer.allocate(TRAILER_LENGTH);
    trailer.putLong(Trailer.firstWord(place.shuffleId(), place.mapId(), place.partition(), length));
    trailer.putInt((int) length);
    crc.update(trailer.array(), 0, trailer.position());
    trailer.putInt(crc.value());
    crc.reset();
    length = 0;
    return trailer.array();
  }
}
