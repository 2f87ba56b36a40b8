package io.shuffleseal.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.shuffleseal.Algorithm;
import io.shuffleseal.Verdict;
import io.shuffleseal.spark.internal.status.Internals;
import io.shuffleseal.spark.internal.status.Kind;
import java.util.Arrays;
import java.util.OptionalInt;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.storage.BlockManagerId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import scala.Option;

class MapStatusSealerTest {
  private static final long[] LENGTHS = {10, 0, 20, 0, Kind.HUGE, 0, 30, 0, 40};
  private static final int MAP = 4;

  private final MapStatusSealer sealer = new MapStatusSealer(1, LENGTHS.length, Algorithm.CRC32);

  @ParameterizedTest
  @EnumSource
  void everyFlippedBlockIsFound(Kind kind) {
    for (int partition = 0; partition < LENGTHS.length; partition++) {
      MapStatus status = stamped(kind);
      Internals.flip(status, partition);
      assertNotEquals(LENGTHS[partition] == 0, status.getSizeForBlock(partition) == 0);
      assertEquals(Verdict.DAMAGED_BLOCKS, sealer.verify(status, MAP));
    }
  }

  @ParameterizedTest
  @EnumSource
  void sealCatchesWhatAdler32Confuses(Kind kind) {
    long[] lengths = {0, 9, 0, 0, 0, 9, 0, 9, 0};
    MapStatus status = kind.of(7, lengths);
    new MapStatusSealer(1, lengths.length, Algorithm.ADLER32).stamp(status, MAP, lengths);
    for (int partition : new int[] {1, 5, 7, 2, 3, 8}) {
      Internals.flip(status, partition);
    }
    assertEquals(Verdict.DAMAGED_FIELDS, sealer.verify(status, MAP));
  }

  @ParameterizedTest
  @EnumSource
  void statusBelongsToOneMapOfOneShuffle(Kind kind) {
    MapStatus status = stamped(kind);
    assertEquals(Verdict.DAMAGED_FIELDS, sealer.verify(status, MAP + 1));
    assertEquals(
        Verdict.DAMAGED_FIELDS,
        new MapStatusSealer(2, LENGTHS.length, Algorithm.CRC32).verify(status, MAP));
    Internals.set(status, "_mapTaskId", 8L);
    assertEquals(Verdict.DAMAGED_FIELDS, sealer.verify(status, MAP));
  }

  @ParameterizedTest
  @EnumSource
  void checksumValueIsSealedWhereSparkHasIt(Kind kind) {
    assumeTrue(
        Arrays.stream(MapStatus.class.getMethods())
            .anyMatch(method -> method.getName().equals("checksumValue")));
    MapStatus status = stamped(kind);
    Internals.set(status, "_checksumVal", 1L);
    assertEquals(Verdict.DAMAGED_FIELDS, sealer.verify(status, MAP));
  }

  @ParameterizedTest
  @EnumSource
  void locationMayChangeUnlessItIsSealedAsExtra(Kind kind) {
    MapStatusSealer withTopology = sealer.withExtra(MapStatusSealer::topologyInfo);
    MapStatus status = kind.at(location("1", "42"), 7, LENGTHS);
    withTopology.stamp(status, MAP, LENGTHS);
    status.updateLocation(location("2", "42"));
    assertEquals(Verdict.INTACT, withTopology.verify(status, MAP));
    status.updateLocation(location("2", "43"));
    assertEquals(Verdict.DAMAGED_FIELDS, withTopology.verify(status, MAP));
  }

  @ParameterizedTest
  @EnumSource
  void anotherEpochIsStaleUnlessTheStatusIsAlsoDamaged(Kind kind) {
    MapStatus status = stamped(kind);
    assertEquals(OptionalInt.empty(), sealer.epochOf(status));
    assertEquals(Verdict.STALE, sealer.withEpoch(0).verify(status, MAP));

    sealer.withEpoch(3).stamp(status, MAP, LENGTHS);
    assertEquals(OptionalInt.of(3), sealer.epochOf(status));
    assertEquals(Verdict.INTACT, sealer.withEpoch(3).verify(status, MAP));
    assertEquals(Verdict.STALE, sealer.withEpoch(4).verify(status, MAP));
    Internals.flip(status, 0);
    assertEquals(Verdict.DAMAGED_BLOCKS, sealer.withEpoch(4).verify(status, MAP));
  }

  @ParameterizedTest
  @EnumSource
  void missingStampIsNotIntact(Kind kind) {
    assertEquals(Verdict.NO_STAMP, sealer.verify(kind.of(7, LENGTHS), MAP));
  }

  @ParameterizedTest
  @EnumSource
  void statusThatAlreadyDisagreesWithTheLengthsGetsNoStamp(Kind kind) {
    MapStatus status = kind.of(7, LENGTHS);
    Internals.flip(status, 2);
    assertThrows(IllegalStateException.class, () -> sealer.stamp(status, MAP, LENGTHS));
    assertThrows(IllegalArgumentException.class, () -> sealer.stamp(status, MAP, new long[3]));
  }

  @Test
  void averageOfZeroIsFoundBeforeAndAfterStamping() {
    MapStatus status = stamped(Kind.HIGHLY_COMPRESSED);
    Internals.set(status, "avgSize", 0L);
    assertEquals(0, status.getSizeForBlock(0));
    assertEquals(Verdict.DAMAGED_FIELDS, sealer.verify(status, MAP));
    assertThrows(IllegalStateException.class, () -> sealer.stamp(status, MAP, LENGTHS));
  }

  @Test
  @SuppressWarnings("unchecked")
  void hugeBlockOfSizeZeroIsFound() {
    MapStatus status = stamped(Kind.HIGHLY_COMPRESSED);
    ((scala.collection.mutable.Map<Object, Object>) Internals.get(status, "hugeBlockSizes"))
        .update(4, (byte) 0);
    assertEquals(0, status.getSizeForBlock(4));
    assertEquals(Verdict.DAMAGED_FIELDS, sealer.verify(status, MAP));
  }

  @Test
  void containerOutOfOrderIsFoundThoughItHoldsTheSameValues() {
    MapStatus status = stamped(Kind.HIGHLY_COMPRESSED);
    Object container = Internals.emptyBlocks(status).getContainerPointer().getContainer();
    char[] values = (char[]) Internals.get(container, "content");
    values[0] = 7;
    values[3] = 1;
    assertNotEquals(0, status.getSizeForBlock(1));
    assertEquals(Verdict.DAMAGED_BLOCKS, sealer.verify(status, MAP));
  }

  @Test
  void negativeCountOfRunsIsFoundThoughItSerializesAlike() {
    long[] lengths = {0, 0, 0, 0, 0, 0, 0, 0, 9};
    MapStatus status = Kind.HIGHLY_COMPRESSED.of(7, lengths);
    sealer.stamp(status, MAP, lengths);
    Object container = Internals.emptyBlocks(status).getContainerPointer().getContainer();
    Internals.set(container, "nbrruns", Integer.MIN_VALUE | 1);
    assertNotEquals(0, status.getSizeForBlock(1));
    assertEquals(Verdict.DAMAGED_BLOCKS, sealer.verify(status, MAP));
  }

  @Test
  void wreckedStatusIsDamageNotAnException() {
    MapStatus bitmap = stamped(Kind.HIGHLY_COMPRESSED);
    Object container = Internals.emptyBlocks(bitmap).getContainerPointer().getContainer();
    Internals.set(container, "cardinality", 1 << 29);
    assertEquals(Verdict.DAMAGED_BLOCKS, sealer.verify(bitmap, MAP));
    Internals.set(bitmap, "emptyBlocks", null);
    assertEquals(Verdict.NO_STAMP, sealer.verify(bitmap, MAP));

    MapStatus sizes = stamped(Kind.COMPRESSED);
    byte[] stored = Internals.compressedSizes(sizes);
    for (int length = 0; length < stored.length + 8; length++) {
      Internals.set(sizes, "compressedSizes", Arrays.copyOf(stored, length));
      assertEquals(length == stored.length, sealer.verify(sizes, MAP) == Verdict.INTACT);
    }
  }

  @Test
  void tooManyPartitionsAreRefused() {
    String message =
        assertThrows(
                IllegalArgumentException.class,
                () -> new MapStatusSealer(1, (1 << 24) + 1, Algorithm.CRC32))
            .getMessage();
    assertTrue(message.contains("16777217 partitions"), message);
  }

  private MapStatus stamped(Kind kind) {
    MapStatus status = kind.of(7, LENGTHS);
    sealer.stamp(status, MAP, LENGTHS);
    assertEquals(Verdict.INTACT, sealer.verify(status, MAP));
    return status;
  }

  private static BlockManagerId location(String executor, String topologyInfo) {
    return BlockManagerId.apply(executor, "host", 1, Option.apply(topologyInfo));
  }
}
