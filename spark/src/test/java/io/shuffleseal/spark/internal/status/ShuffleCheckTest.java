package io.shuffleseal.spark.internal.status;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.Algorithm;
import io.shuffleseal.Verdict;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.scheduler.MapStatus;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ShuffleCheckTest {
  private static final int MAPS = 200;
  private static final int PARTITIONS = 300;
  private static final int ALL = Integer.MAX_VALUE;

  private final SplittableRandom random = new SplittableRandom(2);
  private final ShuffleCheck check = new ShuffleCheck(1, PARTITIONS, Algorithm.CRC32);
  private final long[][] lengths = new long[MAPS][];
  private final MapStatus[] statuses = new MapStatus[MAPS];

  @ParameterizedTest
  @EnumSource
  void healthyStatusesAreVerifiedOnceForAllReadersAndThreads(Kind kind) {
    fill(kind);
    IntStream.range(0, PARTITIONS)
        .parallel()
        .forEach(
            p -> assertEquals(emptyList(), check.checkRead(statuses.clone(), 0, ALL, p, p + 2)));
    assertEquals(MAPS, check.verified());
  }

  /** A wrong tally is no false alarm, but shows as a second full check. */
  @ParameterizedTest
  @EnumSource
  void tallyAgreesWithSparkAtEverySizeAndDensity(Kind kind) {
    for (int partitions : new int[] {1, 63, 2_049, 70_000, (1 << 20) + 1}) {
      Sealer sealer = Sealer.of(1, partitions, Algorithm.CRC32);
      double[] shares = {0, 0.01, 0.5, 0.99, 1};
      MapStatus[] group = new MapStatus[shares.length];
      for (int map = 0; map < group.length; map++) {
        long[] written = Kind.lengths(random, partitions, shares[map]);
        group[map] = kind.of(map, written);
        sealer.stamp(group[map], map, written);
      }
      ColumnTally tally = new ColumnTally(sealer, group, 0, group.length);
      assertEquals(emptyList(), tally.damage());
      assertTrue(tally.holdsFor(group, 0, group.length, 0, partitions));
    }
  }

  @ParameterizedTest
  @EnumSource
  void damageAfterTheFullCheckIsFoundByEveryReaderThatItAffects(Kind kind) {
    fill(kind);
    for (int round = 0; round < 100; round++) {
      assertEquals(emptyList(), check.checkRead(statuses, 0, ALL, 0, 1));
      int map = random.nextInt(MAPS);
      int partition = random.nextInt(PARTITIONS);
      MapStatus healthy = Internals.copy(statuses[map]);
      Internals.flip(statuses[map], partition);

      int width = 1 << random.nextInt(9);
      int startPartition = Math.max(0, partition - random.nextInt(width));
      int startMap = random.nextInt(map + 1);
      int endMap = random.nextInt(map + 1, MAPS + 1);
      List<Damage> damage =
          check.checkRead(statuses, startMap, endMap, startPartition, startPartition + width);
      assertEquals(singletonList(map), maps(damage));
      statuses[map] = healthy;
    }
  }

  @ParameterizedTest
  @EnumSource
  void oppositeFlipsDoNotCancelAndTheDamageIsRemembered(Kind kind) {
    fill(kind);
    check.checkRead(statuses, 0, ALL, 0, 1);
    // One block to each side, which would cancel in a sum over both columns.
    int partition = 0;
    while ((lengths[72][partition] == 0) == (lengths[72][partition + 1] == 0)) {
      partition++;
    }
    Internals.flip(statuses[72], partition);
    Internals.flip(statuses[72], partition + 1);

    Damage damage = check.checkRead(statuses, 0, ALL, partition, partition + 2).get(0);
    assertEquals(Verdict.DAMAGED_BLOCKS, damage.verdict());
    long verified = check.verified();
    assertEquals(singletonList(72), maps(check.checkRead(statuses, 0, ALL, 299, 300)));
    assertEquals(emptyList(), check.checkRead(statuses, 73, ALL, 299, 300));
    assertEquals(verified, check.verified());
  }

  @ParameterizedTest
  @EnumSource
  void changedIdsAndSwappedStatusesAreFoundAfterTheFullCheck(Kind kind) {
    fill(kind);
    check.checkRead(statuses, 0, ALL, 0, 1);
    Internals.set(statuses[3], "_mapTaskId", 5L);
    MapStatus swapped = statuses[130];
    statuses[130] = statuses[131];
    statuses[131] = swapped;
    assertEquals(Arrays.asList(3, 130, 131), maps(check.checkRead(statuses, 0, ALL, 0, 1)));
  }

  /** With the old fetch protocol, a rerun map keeps its id. */
  @ParameterizedTest
  @EnumSource
  void rerunMapIsVerifiedEvenIfItsDamageLooksLikeTheEarlierRun(Kind kind) {
    fill(kind);
    check.checkRead(statuses, 0, ALL, 0, 1);
    lengths[5][0] = lengths[5][0] == 0 ? 99 : 0;
    statuses[5] = stamped(kind, 5);
    Internals.flip(statuses[5], 0);
    assertEquals(singletonList(5), maps(check.checkRead(statuses, 0, ALL, 0, 1)));
  }

  @Test
  void averageSetToZeroIsFoundAfterTheFullCheck() {
    fill(Kind.HIGHLY_COMPRESSED);
    check.checkRead(statuses, 0, ALL, 0, 1);
    Internals.set(statuses[4], "avgSize", 0L);
    assertEquals(singletonList(4), maps(check.checkRead(statuses, 0, ALL, 0, 1)));
  }

  @ParameterizedTest
  @EnumSource
  void readerOfOneMapVerifiesOnlyThatMap(Kind kind) {
    fill(kind);
    assertEquals(emptyList(), check.checkRead(statuses, 7, 8, 0, PARTITIONS));
    assertEquals(1, check.verified());
  }

  @ParameterizedTest
  @EnumSource
  void driverChecksAfreshAndMissingStatusesAreLeftToSpark(Kind kind) {
    fill(kind);
    assertEquals(emptyList(), check.verifyAll(statuses));
    assertEquals(emptyList(), check.checkRead(statuses, 0, ALL, 0, 1));
    statuses[0] = null;
    assertEquals(emptyList(), check.checkRead(statuses, 0, ALL, 0, 1));
    Internals.flip(statuses[1], 9);
    Internals.flip(statuses[199], 9);
    assertEquals(Arrays.asList(1, 199), maps(check.verifyAll(statuses)));
  }

  @Test
  void quickAndFullChecksTogetherCoverEachStatusOnce() {
    fill(Kind.COMPRESSED);
    statuses[64] = null;
    statuses[65] = Kind.COMPRESSED.of(1_065, lengths[65]);
    statuses[66] = stamped(Kind.HIGHLY_COMPRESSED, 66);
    Internals.flip(statuses[68], 0);
    Internals.set(statuses[69], "_mapTaskId", 1L);
    assertEquals(Arrays.asList(65, 68, 69), maps(check.verifyAll(statuses)));
    assertEquals(MAPS - 1, check.verified());
  }

  @ParameterizedTest
  @EnumSource
  void rebuildAcceptsOnlyWhatWasStamped(Kind kind) {
    fill(kind);
    MapStatus damaged = statuses[2];
    long mapId = damaged.mapId();
    long[] sizes = Internals.sizes(damaged, PARTITIONS);
    Internals.flip(damaged, 8);

    MapStatus rebuilt = check.rebuild(damaged, 2, lengths[2]).get();
    assertArrayEquals(sizes, Internals.sizes(rebuilt, PARTITIONS));
    assertEquals(damaged.location(), rebuilt.location());
    assertFalse(check.verify(rebuilt, 2).isPresent());

    assertFalse(check.rebuild(damaged, 2, lengths[3]).isPresent());
    assertFalse(check.rebuild(damaged, 2, new long[1]).isPresent());
    assertFalse(check.rebuild(kind.of(mapId, lengths[2]), 2, lengths[2]).isPresent());
    Internals.set(damaged, "_mapTaskId", 1L);
    assertFalse(check.rebuild(damaged, 2, lengths[2]).isPresent());
  }

  @Test
  void unreadableBitmapIsRebuiltWhileItsStampIsWhole() {
    fill(Kind.HIGHLY_COMPRESSED);
    Object container = Internals.emptyBlocks(statuses[2]).getContainerPointer().getContainer();
    Arrays.stream(container.getClass().getDeclaredFields())
        .filter(field -> field.getType() == char[].class)
        .forEach(field -> Internals.set(container, field.getName(), null));
    assertTrue(check.verify(statuses[2], 2).isPresent());
    assertTrue(check.rebuild(statuses[2], 2, lengths[2]).isPresent());
  }

  @ParameterizedTest
  @EnumSource
  void standInHasNoEmptyBlockAndPassesNoCheck(Kind kind) {
    MapStatus damaged = kind.of(7, new long[PARTITIONS]);
    MapStatus standIn = check.standIn(damaged);
    assertTrue(Arrays.stream(Internals.sizes(standIn, PARTITIONS)).allMatch(size -> size > 0));
    assertEquals(7, standIn.mapId());
    assertEquals(damaged.location(), standIn.location());
    assertEquals(Verdict.NO_STAMP, check.verify(standIn, 0).get().verdict());
  }

  private void fill(Kind kind) {
    for (int map = 0; map < MAPS; map++) {
      lengths[map] = Kind.lengths(random, PARTITIONS, (map % 5 + 0.25) / 4.25);
      statuses[map] = stamped(kind, map);
    }
  }

  private MapStatus stamped(Kind kind, int map) {
    MapStatus status = kind.of(1_000 + map, lengths[map]);
    check.stamp(status, map, lengths[map]);
    return status;
  }

  private static List<Integer> maps(List<Damage> damage) {
    return damage.stream().map(Damage::mapIndex).collect(Collectors.toList());
  }
}
