package io.shuffleseal.internal;

import io.shuffleseal.Algorithm;
import io.shuffleseal.NonEmptyChecksum;
import java.nio.ByteBuffer;

/** Checksums a buffer whose memory has been freed. It reflects, since it is compiled for Java 8. */
public final class ClosedArena {
  private ClosedArena() {}

  public static void main(String[] arguments) throws Exception {
    Class<?> arenaType = Class.forName("java.lang.foreign.Arena");
    Class<?> segmentType = Class.forName("java.lang.foreign.MemorySegment");
    ByteBuffer buffer;
    try (AutoCloseable arena = (AutoCloseable) arenaType.getMethod("ofConfined").invoke(null)) {
      Object segment = arenaType.getMethod("allocate", long.class).invoke(arena, 2000L);
      buffer = (ByteBuffer) segmentType.getMethod("asByteBuffer").invoke(segment);
    }
    System.out.println(NonEmptyChecksum.computeFromCompressedSizes(buffer, Algorithm.CRC32));
  }
}
