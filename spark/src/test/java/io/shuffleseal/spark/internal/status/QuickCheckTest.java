package io.shuffleseal.spark.internal.status;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.shuffleseal.Algorithm;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.BitSet;
import java.util.SplittableRandom;
import org.apache.spark.scheduler.MapStatus;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QuickCheckTest {
  private static final int SHUFFLE = 1;
  private static final int MAPS = 150;
  private static final int PARTITIONS = 300;
  private static final int ALL = Integer.MAX_VALUE;

  private final SplittableRandom random = new SplittableRandom(3);

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 64, 200, 2_000, 4_096})
  void intactStatusesAreFoundInAnyRange(int partitions) {
    MapStatus[] statuses = statuses(partitions);
    assertEquals(first(MAPS), QuickCheck.findIntact(SHUFFLE, partitions, statuses, 0, ALL));
    assertEquals(first(70), QuickCheck.findIntact(SHUFFLE, partitions, statuses, 7, 77));
    assertEquals(first(1), QuickCheck.findIntact(SHUFFLE, partitions, statuses, MAPS - 1, ALL));
  }

  @Test
  void whatIsNotSurelyIntactIsLeftOutAndItsNeighboursAreNot() {
    MapStatus[] statuses = statuses(PARTITIONS);
    statuses[10] = null;
    statuses[11] = Kind.COMPRESSED.of(11, new long[PARTITIONS]);
    statuses[12] = stamped(Kind.HIGHLY_COMPRESSED, 12, PARTITIONS);
    statuses[13] = foreign();
    Internals.set(statuses[14], "compressedSizes", null);
    Internals.set(statuses[15], "compressedSizes", new byte[0]);
    cut(statuses[16], PARTITIONS + 8);
    cut(statuses[17], PARTITIONS + 10);
    Internals.flip(statuses[70], 0);
    Internals.set(statuses[71], "_mapTaskId", 1L);
    statuses[149] = statuses[148];

    BitSet expected = first(MAPS);
    expected.clear(10, 18);
    expected.clear(70, 72);
    expected.clear(149);
    assertEquals(
        expected.get(3, MAPS), QuickCheck.findIntact(SHUFFLE, PARTITIONS, statuses, 3, MAPS));
  }

  @Test
  void argumentsThatDontFitFindNothing() {
    MapStatus[] statuses = statuses(PARTITIONS);
    BitSet none = new BitSet();
    assertEquals(none, QuickCheck.findIntact(SHUFFLE + 1, PARTITIONS, statuses, 0, ALL));
    for (int partitions : new int[] {Integer.MIN_VALUE, -1, 0, PARTITIONS + 1, ALL}) {
      assertEquals(none, QuickCheck.findIntact(SHUFFLE, partitions, statuses, 0, ALL));
    }
    assertEquals(none, QuickCheck.findIntact(SHUFFLE, PARTITIONS, null, 0, ALL));
    for (int[] range : new int[][] {{-1, 5}, {5, 5}, {5, 4}, {0, -1}, {MAPS, ALL}}) {
      assertEquals(none, QuickCheck.findIntact(SHUFFLE, PARTITIONS, statuses, range[0], range[1]));
    }
  }

  private MapStatus[] statuses(int partitions) {
    MapStatus[] statuses = new MapStatus[MAPS];
    Arrays.setAll(statuses, map -> stamped(Kind.COMPRESSED, map, partitions));
    return statuses;
  }

  private MapStatus stamped(Kind kind, int map, int partitions) {
    long[] lengths = Kind.lengths(random, partitions, 0.5);
    MapStatus status = kind.layout().create(kind.of(map, 1).location(), lengths, 1_000L + map, map);
    Sealer.of(SHUFFLE, partitions, Algorithm.CRC32).stamp(status, map, lengths);
    return status;
  }

  private static void cut(MapStatus status, int length) {
    Internals.set(
        status, "compressedSizes", Arrays.copyOf(Internals.compressedSizes(status), length));
  }

  private static MapStatus foreign() {
    return (MapStatus)
        Proxy.newProxyInstance(
            MapStatus.class.getClassLoader(),
            new Class<?>[] {MapStatus.class},
            (proxy, method, arguments) -> {
              throw new UnsupportedOperationException(method.getName());
            });
  }

  private static BitSet first(int count) {
    BitSet bits = new BitSet();
    bits.set(0, count);
    return bits;
  }
}
