package io.shuffleseal.spark.internal.rows;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.live.Shuffle;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.apache.spark.HashPartitioner;
import org.junit.jupiter.api.Test;
import scala.Option;
import scala.Tuple2;
import scala.Tuple3;

/** An RDD's rows are hashed by their contents, in no order. */
class ObjectDigestTest {
  /** It has no {@code hashCode}, as many classes of values do not. */
  private static final class Order {
    final String item;
    final int[] quantities;
    final transient Object cache = new Object();
    Order next;

    Order(String item, int... quantities) {
      this.item = item;
      this.quantities = quantities;
    }

    @Override
    public String toString() {
      return item + Arrays.toString(quantities) + cache + (next == null);
    }
  }

  /** Each call makes new objects, all of which differ from each other. */
  private static List<Object> values() {
    return Arrays.asList(
        null,
        1L,
        2,
        "a",
        "b",
        true,
        TimeUnit.DAYS,
        new java.math.BigDecimal("1.5"),
        java.time.LocalDate.of(2020, 1, 2),
        new UUID(1, 2),
        new byte[] {1, 2},
        new byte[] {2, 1},
        new long[] {1, 2},
        new long[] {1, 3},
        new Object[] {"a", "b"},
        new Object[] {"b", "a"},
        new Tuple2<>("a", "b"),
        new Tuple3<>("a", "b", 1),
        Option.apply("a"),
        Option.empty(),
        Arrays.asList("a", "b"),
        Arrays.asList("a", "c"),
        Collections.singletonMap("a", 1),
        Collections.singletonMap("a", 2),
        Shuffle.seqOf("c"),
        org.apache.spark.sql.RowFactory.create("a", 1),
        org.apache.spark.sql.RowFactory.create("a", 2),
        new Order("a", 1),
        new Order("a", 2),
        new Order("b", 1));
  }

  @Test
  void equalContentsAgreeAndAllOthersDiffer() {
    int count = values().size();
    for (int one = 0; one < count; one++) {
      for (int other = 0; other < count; other++) {
        MapFacts first = facts(7, values().get(one));
        String pair = one + " and " + other;
        assertEquals(one == other, first.hasSameCoreAs(facts(7, values().get(other))), pair);
        assertEquals(
            one == other,
            facts(values().get(one), 7).hasSameRowsAs(facts(values().get(other), 7)),
            pair);
      }
    }
  }

  @Test
  void orderOfRowsPlaysNoPartButWhichKeyARowHasDoes() {
    assertTrue(facts(1, "a", 2, "b").hasSameRowsAs(facts(2, "b", 1, "a")));
    assertFalse(facts(1, "a", 2, "b").hasSameCoreAs(facts(1, "b", 2, "a")));
    assertFalse(facts(1, "a", 1, "a", 2, "b").hasSameCoreAs(facts(2, "b")));
  }

  @Test
  void collectionHasAnOrderOnlyInAKey() {
    assertTrue(facts(1, Arrays.asList(1, 2)).hasSameRowsAs(facts(1, Arrays.asList(2, 1))));
    assertFalse(facts(Arrays.asList(1, 2), 1).hasSameCoreAs(facts(Arrays.asList(2, 1), 1)));
  }

  @Test
  void rerunIsJudgedByWhatDiffers() {
    Repeatability rdd = Repeatability.withoutPlan();
    MapFacts sums = facts(1, 0.1 + 0.2 + 0.3, 2, new float[] {1});
    assertEquals(
        Repeatability.Difference.NONE,
        rdd.compare(sums, facts(2, new float[] {1}, 1, 0.1 + 0.2 + 0.3)));
    assertEquals(
        Repeatability.Difference.HARMLESS,
        rdd.compare(sums, facts(1, 0.3 + 0.2 + 0.1, 2, new float[] {Math.nextUp(1f)})));
    assertEquals(
        Repeatability.Difference.HARMLESS_IF_READ_ONCE,
        rdd.compare(sums, facts(1, 0.9, 2, new float[] {1})));
    assertEquals(
        Repeatability.Difference.MAY_BE_HARMFUL, rdd.compare(facts(0.5, 1), facts(0.25, 1)));
  }

  @Test
  void cycleGivesNoDigestAndSoNoProofOfSameness() {
    Order loop = new Order("a");
    loop.next = loop;
    assertFalse(facts(1, loop).hasSameCoreAs(facts(1, loop)));
  }

  /** Takes keys and values in turn. */
  private static MapFacts facts(Object... rows) {
    RowDigest digest = new ObjectDigest(new HashPartitioner(4));
    for (int at = 0; at < rows.length; at += 2) {
      digest.add(rows[at], rows[at + 1]);
    }
    MapFacts facts = new MapFacts();
    digest.describe(facts);
    return facts;
  }
}
