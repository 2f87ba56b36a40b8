package io.shuffleseal.internal;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.Algorithm;
import io.shuffleseal.Stamp;
import io.shuffleseal.StatusView;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.OptionalInt;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The stamps come from {@code Stamp.make}, which {@code StampTest} holds to the stored ones. */
@Tag("fallback")
class SealChainTest {
  private static final int SHUFFLE = 3;
  private static final byte[] EXTRA = {1, 2, 3};

  private final Random random = new Random(7);

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 200, 2_000, SealChain.MAX_PARTITIONS})
  void aChainHoldsUnlessOneOfItsStatusesIsDamaged(int partitions) {
    byte[][] statuses = statuses(20, partitions);
    SealChain chain = new SealChain(SHUFFLE, partitions, EXTRA.length, 16);
    assertTrue(chain.finish());
    for (byte[] stored : statuses) {
      int at = random.nextInt(stored.length);
      stored[at] ^= 0x10;
      assertFalse(holds(chain, statuses));
      stored[at] ^= 0x10;
      assertTrue(holds(chain, statuses));
    }
  }

  @Test
  void noFlippedBitPassesEvenIfTwoStatusesHaveIt() {
    byte[][] statuses = statuses(3, 20);
    SealChain chain = new SealChain(SHUFFLE, 20, EXTRA.length, 3);
    for (int bit = 0; bit < statuses[0].length * 8; bit++) {
      byte[][] damaged = Arrays.stream(statuses).map(byte[]::clone).toArray(byte[][]::new);
      for (int map = 0; map < 2; map++) {
        damaged[map][bit / 8] ^= (byte) (1 << (bit % 8));
        assertFalse(holds(chain, damaged), "bit " + bit);
      }
    }
  }

  @Test
  void theIdsAndTheExtraBytesAreSealed() {
    byte[] stored = stamped(5, 20, OptionalInt.empty());
    assertTrue(holds(SHUFFLE, stored, 5, 105, EXTRA));
    assertFalse(holds(SHUFFLE + 1, stored, 5, 105, EXTRA));
    assertFalse(holds(SHUFFLE, stored, 6, 105, EXTRA));
    assertFalse(holds(SHUFFLE, stored, 5, 106, EXTRA));
    assertFalse(holds(SHUFFLE, stored, 5, 105, new byte[] {1, 2, 4}));
  }

  @Test
  void aStampOfAnotherLengthOrVersionIsNotAdded() {
    SealChain chain = new SealChain(SHUFFLE, 20, EXTRA.length, 1);
    byte[] stored = stamped(5, 20, OptionalInt.empty());
    for (int length = 0; length < 40; length++) {
      assertTrue(chain.add(Arrays.copyOf(stored, length), 5, 105, EXTRA) == (length == 29));
    }
    assertFalse(chain.add(stamped(5, 20, OptionalInt.of(1)), 5, 105, EXTRA));
    stored[20] ^= 0x30;
    assertFalse(chain.add(stored, 5, 105, EXTRA));
    assertTrue(chain.finish());
  }

  private static boolean holds(int shuffleId, byte[] stored, int map, long mapId, byte[] extra) {
    SealChain chain = new SealChain(shuffleId, 20, extra.length, 1);
    return chain.add(stored, map, mapId, extra) && chain.finish();
  }

  private static boolean holds(SealChain chain, byte[][] statuses) {
    boolean added = true;
    for (int map = 0; map < statuses.length; map++) {
      added &= chain.add(statuses[map], map, 100L + map, EXTRA);
    }
    return chain.finish() && added;
  }

  private byte[][] statuses(int maps, int partitions) {
    byte[][] statuses = new byte[maps][];
    Arrays.setAll(statuses, map -> stamped(map, partitions, OptionalInt.empty()));
    return statuses;
  }

  private byte[] stamped(int map, int partitions, OptionalInt epoch) {
    long[] lengths = random.longs(partitions, 0, 3).toArray();
    byte[] sizes = new byte[partitions];
    for (int partition = 0; partition < partitions; partition++) {
      sizes[partition] = (byte) lengths[partition];
    }
    StatusView view = StatusView.ofCompressedSizes(SHUFFLE, map, 100L + map, sizes, EXTRA);
    byte[] stamp = Stamp.make(lengths, view, Algorithm.values()[map % 3], epoch);
    return ByteBuffer.allocate(partitions + stamp.length).put(sizes).put(stamp).array();
  }
}
