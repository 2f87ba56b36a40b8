package io.shuffleseal;

import static io.shuffleseal.Algorithm.CRC32;
import static io.shuffleseal.NonEmptyChecksum.MAX_PARTITIONS;
import static io.shuffleseal.NonEmptyChecksum.compute;
import static io.shuffleseal.NonEmptyChecksum.computeFromCompressedSizes;
import static io.shuffleseal.NonEmptyChecksum.computeFromEmptyBlocks;
import static io.shuffleseal.NonEmptyChecksum.computeFromIndex;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("fallback")
class BadInputTest {
  private static final MapOutput FULL = MapOutput.random(new Random(3), 500, 1, 1);

  @ParameterizedTest
  @ValueSource(strings = {"", "MD5", "CRC-32", "crc32\n"})
  void anUnknownAlgorithmListsTheKnownOnes(String name) {
    assertRefused("expected CRC32, ADLER32 or CRC32C", () -> Algorithm.parse(name));
  }

  @Test
  void nullIsRefused() {
    for (Executable call :
        Arrays.<Executable>asList(
            () -> compute(null, CRC32),
            () ->
                NonEmptyChecksum.computeAllFromCompressedSizes(
                    new byte[][] {new byte[200], null}, CRC32),
            () -> compute(new long[1], null),
            () -> compute(FULL.lengths(), null),
            () -> computeFromIndex(null, 0, 800, CRC32),
            () -> computeFromIndex((ByteBuffer) null, CRC32),
            () -> computeFromCompressedSizes(new byte[1], null),
            () -> computeFromCompressedSizes(ByteBuffer.allocateDirect(1), null),
            () -> NonEmptyChecksum.verify(new long[0], CRC32, null))) {
      assertThrows(NullPointerException.class, call);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "-1, 800",
    "0, -1",
    "0, 801",
    "1, 800",
    "801, 0",
    "2147483647, 2147483647",
    "8, 2147483647"
  })
  void aRangeOutsideTheArrayIsRefused(int offset, int length) {
    byte[] bytes = new byte[800];
    for (Executable call :
        Arrays.<Executable>asList(
            () -> computeFromCompressedSizes(bytes, offset, length, CRC32),
            () -> computeFromEmptyBlocks(bytes, offset, length, 1, CRC32),
            () -> computeFromIndex(bytes, offset, length, CRC32))) {
      String message = assertThrows(IndexOutOfBoundsException.class, call).getMessage();
      assertTrue(message.startsWith("offset " + offset + " and length " + length), message);
    }
  }

  @Test
  void onePartitionPastTheLimitIsRefused() {
    int count = MAX_PARTITIONS + 1;
    String cause = "16777217 partitions are more than the limit of 16777216";
    assertRefused(cause, () -> compute(new long[count], CRC32));
    assertRefused(cause, () -> computeFromCompressedSizes(new byte[count], CRC32));
    assertRefused(cause, () -> computeFromIndex(new byte[8 * (count + 1)], CRC32));
    assertRefused(cause, () -> computeFromEmptyBlocks(FULL.emptyBlocks(true), count, CRC32));
  }

  @Test
  void aNegativePartitionCountIsRefused() {
    assertRefused(
        "-1 is negative", () -> computeFromEmptyBlocks(FULL.emptyBlocks(true), -1, CRC32));
  }

  @Test
  void aMalformedIndexNamesItsFault() {
    assertRefused("is empty", () -> computeFromIndex(new byte[0], CRC32));
    assertRefused("has 4007 bytes", () -> computeFromIndex(FULL.index(), 0, 4007, CRC32));
    assertRefused("starts at offset 1:", () -> computeFromIndex(FULL.index(), 8, 4000, CRC32));
    for (long offset : new long[] {0, -1, Long.MIN_VALUE}) {
      ByteBuffer index = ByteBuffer.wrap(FULL.index()).putLong(8 * 321, offset);
      assertRefused(
          "decreases at entry 321: offset " + offset, () -> computeFromIndex(index, CRC32));
    }
  }

  @Test
  void aBitmapOfAnyOtherLengthIsRefused() {
    byte[] bitmap = MapOutput.random(new Random(4), 300_000, 0.5, 5000).emptyBlocks(true);
    byte[] longer = Arrays.copyOf(bitmap, bitmap.length + 1);
    assertRefused("bytes follow", () -> computeFromEmptyBlocks(longer, 100, CRC32));
    for (int length = 0; length < bitmap.length; length++) {
      byte[] shorter = Arrays.copyOf(bitmap, length);
      assertRefused("truncated", () -> computeFromEmptyBlocks(shorter, 100, CRC32));
    }
  }

  @Test
  void aTinyBitmapThatClaimsAHugeSizeIsRefused() {
    byte[] claim = {0x3A, 0x30, 0, 0, -1, -1, -1, -1};
    assertRefused("more than 65536 containers", () -> computeFromEmptyBlocks(claim, 100, CRC32));
  }

  private static void assertRefused(String cause, Executable call) {
    String message = assertThrows(IllegalArgumentException.class, call).getMessage();
    assertTrue(message.contains(cause), message);
  }
}
