package io.shuffleseal.spark.internal.rows;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import org.apache.spark.unsafe.Platform;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RowHashTest {
  private static long hash(byte[] row) {
    return RowHash.ofBytes(row, 0, row.length);
  }

  /** Zeros are the hardest row for a hash, and a common one. */
  @ParameterizedTest
  @ValueSource(ints = {1, 7, 24, 63, 64, 77, 192})
  void everyOneOrTwoFlippedBitsGiveAHashOfTheirOwn(int length) {
    byte[] row = new byte[length];
    Set<Long> hashes = new HashSet<>();
    hashes.add(hash(row));
    hashes.add(hash(new byte[length + 1]));
    for (int first = 0; first < 8 * length; first++) {
      flip(row, first);
      assertTrue(hashes.add(hash(row)), "bit " + first);
      for (int second = 0; second < first; second++) {
        flip(row, second);
        assertTrue(hashes.add(hash(row)), "bits " + first + " and " + second);
        flip(row, second);
      }
      flip(row, first);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 5, 24, 128, 20_000})
  void whereTheRowLiesPlaysNoPart(int length) {
    byte[] padded = new byte[length + 16];
    new Random(length).nextBytes(padded);
    long[] page = new long[padded.length / Long.BYTES];
    ByteBuffer.wrap(padded).order(ByteOrder.nativeOrder()).asLongBuffer().get(page);
    long alone = hash(Arrays.copyOfRange(padded, 8, 8 + length));
    assertEquals(alone, RowHash.of(padded, Platform.BYTE_ARRAY_OFFSET + 8L, length));
    assertEquals(alone, RowHash.of(page, Platform.LONG_ARRAY_OFFSET + 8L, length));
  }

  private static void flip(byte[] row, int bit) {
    row[bit / 8] ^= (byte) (1 << (bit % 8));
  }
}
