package io.shuffleseal;

import static io.shuffleseal.Algorithm.CRC32;
import static io.shuffleseal.NonEmptyChecksum.compute;
import static io.shuffleseal.NonEmptyChecksum.computeFromCompressedSizes;
import static io.shuffleseal.NonEmptyChecksum.computeFromEmptyBlocks;
import static io.shuffleseal.NonEmptyChecksum.verify;
import static io.shuffleseal.NonEmptyChecksum.verifyCompressedSizes;
import static io.shuffleseal.NonEmptyChecksum.verifyEmptyBlocks;
import static io.shuffleseal.NonEmptyChecksum.verifyIndex;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("fallback")
class NonEmptyChecksumTest {
  /** The even ones of 2,000 partitions, and their CRC32 from the test vectors. */
  private static final MapOutput EVENS = evens();

  private static final OptionalInt EVENS_CRC32 = OptionalInt.of(0x593c7c4d);
  private static final int PADDING = 3;

  @Test
  void everyWayToVerifyComparesPresenceAndValue() {
    for (Consumer<OptionalInt> verification : everyWayToVerify(EVENS)) {
      verification.accept(EVENS_CRC32);
      for (OptionalInt wrong : Arrays.asList(OptionalInt.empty(), OptionalInt.of(-1))) {
        ChecksumMismatchException e =
            assertThrows(ChecksumMismatchException.class, () -> verification.accept(wrong));
        assertEquals(wrong, e.expected());
        assertEquals(EVENS_CRC32, e.actual());
      }
    }
    for (Consumer<OptionalInt> verification : everyWayToVerify(new MapOutput(200, new BitSet()))) {
      verification.accept(OptionalInt.empty());
      assertThrows(ChecksumMismatchException.class, () -> verification.accept(OptionalInt.of(0)));
    }
  }

  @Test
  void aMismatchNamesBothChecksumsAndSurvivesSerialization() throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(
          assertThrows(
              ChecksumMismatchException.class,
              () -> verify(new long[9], CRC32, OptionalInt.of(0xabc))));
    }
    ChecksumMismatchException e =
        (ChecksumMismatchException)
            new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    assertEquals("checksum mismatch: expected 00000abc, found none", e.getMessage());
    assertEquals(OptionalInt.of(0xabc), e.expected());
  }

  @Test
  void buffersAreLeftAsTheyWere() {
    byte[] bitmap = EVENS.emptyBlocks(false);
    for (ByteBuffer buffer : buffers(bitmap)) {
      int position = buffer.position();
      ByteOrder order = buffer.order();
      computeFromEmptyBlocks(buffer, EVENS.partitions, CRC32);
      assertEquals(position, buffer.position());
      assertEquals(bitmap.length, buffer.remaining());
      assertEquals(order, buffer.order());
    }
  }

  @Test
  void anEmptyBufferIsAnEmptyInput() {
    for (ByteBuffer buffer : buffers(new byte[0])) {
      assertEquals(OptionalInt.empty(), computeFromCompressedSizes(buffer, CRC32));
    }
    assertThrows(
        IllegalArgumentException.class,
        () -> computeFromEmptyBlocks(ByteBuffer.allocateDirect(0), 200, CRC32));
  }

  @Test
  void aBatchGivesWhatSingleCallsGive() {
    Random random = new Random(6);
    List<byte[]> statuses = new ArrayList<>();
    for (int partitions : new int[] {200, 0, 63, 64, 201, 512, 513, 200, 2000, 200}) {
      for (int count = random.nextBoolean() ? 1 : 300; count > 0; count--) {
        statuses.add(
            MapOutput.random(random, partitions, random.nextInt(3) / 2.0, 1).compressedSizes());
      }
    }
    for (Algorithm algorithm : Algorithm.values()) {
      for (int count : new int[] {0, 1, 3, statuses.size()}) {
        byte[][] batch = statuses.subList(0, count).toArray(new byte[0][]);
        assertArrayEquals(
            Arrays.stream(batch)
                .map(sizes -> computeFromCompressedSizes(sizes, algorithm))
                .toArray(),
            NonEmptyChecksum.computeAllFromCompressedSizes(batch, algorithm));
      }
    }
  }

  @Test
  void inputIsNotCopiedOnTheHeap() {
    MapOutput large = MapOutput.random(new Random(2), 1 << 18, 0.5, 1);
    OptionalInt checksum = compute(large.lengths(), CRC32);
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long thread = Thread.currentThread().getId();
    for (Consumer<OptionalInt> verification : everyWayToVerify(large)) {
      // The first call may load classes.
      verification.accept(checksum);
      long before = threads.getThreadAllocatedBytes(thread);
      verification.accept(checksum);
      long allocated = threads.getThreadAllocatedBytes(thread) - before;
      assertTrue(allocated < 8192, allocated + " bytes");
    }
  }

  @Test
  void threadsShareInputsWhileTheCollectorMovesThem() {
    List<Consumer<OptionalInt>> verifications = everyWayToVerify(EVENS);
    IntStream.range(0, 2000)
        .parallel()
        .forEach(
            round -> {
              verifications.get(round % verifications.size()).accept(EVENS_CRC32);
              if (round % 500 == 0) {
                System.gc();
              }
            });
  }

  @Test
  void aNearlyFullStackIsAnErrorAndNotACrash() {
    for (Consumer<OptionalInt> verification : everyWayToVerify(EVENS).subList(0, 4)) {
      // An overflow in a class's initializer would spoil that class for good.
      verification.accept(EVENS_CRC32);
      assertTrue(runAtDeepestFrame(() -> verification.accept(EVENS_CRC32), 0) > 100);
    }
  }

  @Test
  void theSerializedFormIsABooleanAndAnInt() throws IOException {
    byte[] stored = {1, (byte) 0xc1, 0x4b, (byte) 0xa7, 0x63, 0, 1, 0, 0, 0, 0};
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(stored));
    ByteArrayOutputStream written = new ByteArrayOutputStream();
    for (OptionalInt checksum :
        Arrays.asList(OptionalInt.of(0xc14ba763), OptionalInt.empty(), OptionalInt.of(0))) {
      assertEquals(checksum, NonEmptyChecksum.read(in));
      NonEmptyChecksum.write(new DataOutputStream(written), checksum);
    }
    assertArrayEquals(stored, written.toByteArray());
    assertThrows(
        EOFException.class,
        () -> NonEmptyChecksum.read(new DataInputStream(new ByteArrayInputStream(stored, 0, 4))));
  }

  @Test
  void algorithmsParseInAnyLetterCase() {
    assertEquals(CRC32, Algorithm.parse("crc32"));
    assertEquals(Algorithm.ADLER32, Algorithm.parse("Adler32"));
    assertEquals(Algorithm.CRC32C, Algorithm.parse("CRC32c"));
  }

  /**
   * Overflows the stack, and tries the call in each frame on the way back. Returns where it fit.
   */
  @SuppressWarnings("InfiniteRecursion")
  private static int runAtDeepestFrame(Runnable call, int depth) {
    try {
      return runAtDeepestFrame(call, depth + 1);
    } catch (StackOverflowError e) {
      call.run();
      return depth;
    }
  }

  private static List<Consumer<OptionalInt>> everyWayToVerify(MapOutput output) {
    long[] lengths = output.lengths();
    byte[] sizes = output.compressedSizes();
    byte[] index = output.index();
    byte[] bitmap = output.emptyBlocks(true);
    byte[] paddedSizes = padded(sizes);
    byte[] paddedIndex = padded(index);
    byte[] paddedBitmap = padded(bitmap);
    int partitions = output.partitions;

    List<Consumer<OptionalInt>> ways = new ArrayList<>();
    ways.add(expected -> verify(lengths, CRC32, expected));
    ways.add(expected -> verifyCompressedSizes(sizes, CRC32, expected));
    ways.add(expected -> verifyIndex(index, CRC32, expected));
    ways.add(expected -> verifyEmptyBlocks(bitmap, partitions, CRC32, expected));
    ways.add(
        expected -> verifyCompressedSizes(paddedSizes, PADDING, sizes.length, CRC32, expected));
    ways.add(expected -> verifyIndex(paddedIndex, PADDING, index.length, CRC32, expected));
    ways.add(
        expected ->
            verifyEmptyBlocks(paddedBitmap, PADDING, bitmap.length, partitions, CRC32, expected));
    buffers(sizes)
        .forEach(buffer -> ways.add(expected -> verifyCompressedSizes(buffer, CRC32, expected)));
    buffers(index).forEach(buffer -> ways.add(expected -> verifyIndex(buffer, CRC32, expected)));
    buffers(bitmap)
        .forEach(
            buffer -> ways.add(expected -> verifyEmptyBlocks(buffer, partitions, CRC32, expected)));
    return ways;
  }

  /** The bytes, unaligned and amid others, in every kind of buffer. */
  private static List<ByteBuffer> buffers(byte[] bytes) {
    byte[] padded = padded(bytes);
    List<ByteBuffer> buffers = new ArrayList<>();
    for (ByteBuffer buffer :
        Arrays.asList(
            ByteBuffer.allocate(padded.length), ByteBuffer.allocateDirect(padded.length))) {
      buffer.put(padded).position(PADDING).limit(PADDING + bytes.length);
      buffers.add(buffer);
      buffers.add(buffer.slice());
      buffers.add(buffer.asReadOnlyBuffer());
      buffers.add(buffer.duplicate().order(ByteOrder.LITTLE_ENDIAN));
    }
    return buffers;
  }

  private static byte[] padded(byte[] bytes) {
    byte[] padded = new byte[bytes.length + 2 * PADDING];
    Arrays.fill(padded, (byte) 0x55);
    System.arraycopy(bytes, 0, padded, PADDING, bytes.length);
    return padded;
  }

  private static MapOutput evens() {
    BitSet evens = new BitSet();
    IntStream.range(0, 1000).forEach(half -> evens.set(2 * half));
    return new MapOutput(2000, evens);
  }
}
