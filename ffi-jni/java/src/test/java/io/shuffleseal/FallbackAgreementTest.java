package io.shuffleseal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;

/** Calls both implementations directly, so that small inputs reach the native one too. */
class FallbackAgreementTest {
  private final Random random = new Random(5);
  private final Set<String> errors = new TreeSet<>();

  @Test
  void smallInputsGiveTheSameValues() {
    for (int partitions = 0; partitions < 100; partitions++) {
      MapOutput output = MapOutput.random(random, partitions, 0.5, 1);
      for (Algorithm algorithm : Algorithm.values()) {
        assertEquals(
            JavaChecksum.ofLengths(output.lengths(), algorithm),
            NativeChecksum.ofLengths(output.lengths(), algorithm.ordinal()));
        assertAgreement(Source.COMPRESSED_SIZES, output.compressedSizes(), 0, algorithm);
        assertAgreement(Source.INDEX, output.index(), 0, algorithm);
        assertAgreement(Source.EMPTY_BLOCKS, output.emptyBlocks(true), partitions, algorithm);
      }
    }
  }

  @Test
  void damagedIndexesGiveTheSameValueOrError() {
    for (int round = 0; round < 3000; round++) {
      byte[] index = MapOutput.random(random, random.nextInt(200), 0.5, 3).index();
      assertAgreement(Source.INDEX, damage(index), 0, Algorithm.CRC32);
    }
    assertEquals(4, errors.size(), errors::toString);
  }

  @Test
  void damagedBitmapsGiveTheSameValueOrError() {
    for (int partitions : new int[] {0, 300, 20_000, 140_000, 270_000}) {
      for (int longestRun : new int[] {1, 2000}) {
        for (double density : new double[] {0.5, 0.999}) {
          byte[] bitmap =
              MapOutput.random(random, partitions, density, longestRun)
                  .emptyBlocks(random.nextInt(4) > 0);
          for (int round = 0; round < 200; round++) {
            assertAgreement(
                Source.EMPTY_BLOCKS,
                damage(bitmap),
                random.nextInt(partitions + 100),
                Algorithm.CRC32);
          }
        }
      }
    }
    assertEquals(9, errors.size(), errors::toString);
  }

  @Test
  void aPanicUnderAPinBecomesAnExceptionAndReleasesIt() {
    // Only a bug in Dispatch could pass this range.
    String message =
        assertThrows(
                IllegalStateException.class,
                () -> NativeChecksum.ofBytes(0, new byte[8], 9, 1, 0, 0))
            .getMessage();
    assertTrue(message.contains("out of range"), message);
    // With a pin still held, the JVM would skip this collection.
    WeakReference<Object> garbage = new WeakReference<>(new Object());
    System.gc();
    assertNull(garbage.get());
  }

  /** Changes the length or a few bytes, mostly in the header. */
  private byte[] damage(byte[] intact) {
    if (random.nextInt(8) == 0) {
      return Arrays.copyOf(intact, random.nextInt(intact.length + 9));
    }
    byte[] bytes = intact.clone();
    for (int faults = 1 + random.nextInt(2); faults > 0; faults--) {
      int at = random.nextInt(random.nextBoolean() ? bytes.length : Math.min(bytes.length, 40));
      bytes[at] = (byte) (random.nextBoolean() ? 0 : bytes[at] ^ (1 << random.nextInt(8)));
    }
    return bytes;
  }

  private void assertAgreement(Source source, byte[] bytes, int partitions, Algorithm algorithm) {
    assertEquals(
        outcome(
            () ->
                NativeChecksum.ofBytes(
                    source.ordinal(), bytes, 0, bytes.length, partitions, algorithm.ordinal())),
        outcome(() -> JavaChecksum.ofBytes(source, ByteBuffer.wrap(bytes), partitions, algorithm)));
  }

  /** Also collects the kinds of error, to show that the damage reaches them all. */
  private String outcome(LongSupplier checksum) {
    try {
      return Long.toHexString(checksum.getAsLong());
    } catch (IllegalArgumentException e) {
      errors.add(e.getMessage().replaceAll("-?\\d+", "N"));
      return e.getMessage();
    }
  }
}
