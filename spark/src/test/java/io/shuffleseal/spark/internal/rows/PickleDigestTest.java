package io.shuffleseal.spark.internal.rows;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The batches are Python 3.11's pickles, with protocol 4, of the lists that the tests name. */
class PickleDigestTest {
  private static final String[] ROWS = {
    "gASVdAAAAAAAAABdlCiMBHdvcmSUXZQoSwFLAk0sAWWGlEpwEQEAfZQojAF4lE6MAXmUQwF6lHWGlGgBiIaUKIwIZGF0ZXRpbWWUjARkYXRllJOUQwQH5AEClIWUUpSPlChLAUsCkChLA0sEkZSKCQAAAAAAAAAAQHSUhpRlLg=="
  };
  private static final String[] OTHER_ORDER = {
    "gASVTAAAAAAAAABdlIwEd29yZJSIhpQojAhkYXRldGltZZSMBGRhdGWUk5RDBAfkAQKUhZRSlI+UKEsBSwKQKEsDSwSRlIoJAAAAAAAAAABAdJSGlGEu",
    "gASVMQAAAAAAAABdlChKcBEBAH2UKIwBeZRDAXqUjAF4lE51hpSMBHdvcmSUXZQoTSwBSwJLAWWGlGUu"
  };
  private static final String[] OTHER_VALUE = {
    "gASVdAAAAAAAAABdlCiMBHdvcmSUXZQoSwFLAk0sAWWGlEpwEQEAfZQojAF4lE6MAXmUQwF6lHWGlGgBiIaUKIwIZGF0ZXRpbWWUjARkYXRllJOUQwQH5AEDlIWUUpSPlChLAUsCkChLA0sEkZSKCQAAAAAAAAAAQHSUhpRlLg=="
  };
  private static final String[] NUMBERED = {"gASVFQAAAAAAAABdlChLAIwBYZSGlEsBjAFilIaUZS4="};
  private static final String[] RENUMBERED = {"gASVFQAAAAAAAABdlChLAIwBYpSGlEsBjAFhlIaUZS4="};
  private static final String[] SUM = {"gASVEQAAAAAAAABdlEsBRz/jMzMzMzM0hpRhLg=="};
  private static final String[] ROUNDED_SUM = {"gASVEQAAAAAAAABdlEsBRz/jMzMzMzMzhpRhLg=="};
  private static final String[] OTHER_SUM = {"gASVEQAAAAAAAABdlEsBRz/mZmZmZmZmhpRhLg=="};
  private static final String[] FLOAT_KEY = {"gASVEQAAAAAAAABdlEc/4AAAAAAAAEsBhpRhLg=="};
  private static final String[] OTHER_FLOAT_KEY = {"gASVEQAAAAAAAABdlEc/0AAAAAAAAEsBhpRhLg=="};

  /**
   * The rows are {@code ("word", [1, 2, 300])}, {@code (70000, {"x": None, "y": b"z"})} and {@code
   * (("word", True), (date(2020, 1, 2), {1, 2}, frozenset([3, 4]), 2**70))}.
   */
  @Test
  void sameRowsAgreeHoweverTheyAreBatchedOrderedAndShared() {
    assertTrue(facts(0, ROWS).hasSameRowsAs(facts(0, OTHER_ORDER)));
    assertFalse(facts(0, ROWS).hasSameCoreAs(facts(0, OTHER_VALUE)));
    assertFalse(facts(0, ROWS).hasSameCoreAs(facts(1, ROWS)));
  }

  /** {@code enumerate} gives the same keys to other rows. */
  @Test
  void rowsThatSwapKeysDiffer() {
    assertFalse(facts(0, NUMBERED).hasSameCoreAs(facts(0, RENUMBERED)));
  }

  /** The values are 0.1 + 0.2 + 0.3, the same added backwards, and 0.7. */
  @Test
  void floatsAreKeptOutOfTheCoreUnlessTheyAreKeys() {
    MapFacts sum = facts(0, SUM);
    assertFalse(sum.hasSameRowsAs(facts(0, ROUNDED_SUM)));
    assertTrue(sum.hasSameCoreAs(facts(0, OTHER_SUM)));
    assertTrue(sum.differsOnlyByRoundingFrom(facts(0, ROUNDED_SUM)));
    assertFalse(sum.differsOnlyByRoundingFrom(facts(0, OTHER_SUM)));
    assertFalse(facts(0, FLOAT_KEY).hasSameCoreAs(facts(0, OTHER_FLOAT_KEY)));
  }

  @Test
  void bytesThatAreNoWholePickleGiveNoDigestAndNoFailure() {
    byte[] pickle = java.util.Base64.getDecoder().decode(ROWS[0]);
    Random random = new Random(1);
    for (int length = 0; length < pickle.length; length++) {
      assertEquals(0, facts(0, Stream.of(Arrays.copyOf(pickle, length))).rowDigest);
      byte[] garbled = pickle.clone();
      garbled[length] = (byte) random.nextInt();
      facts(0, Stream.of(garbled));
    }
  }

  private static MapFacts facts(long partition, String[] batches) {
    return facts(partition, Stream.of(batches).map(java.util.Base64.getDecoder()::decode));
  }

  private static MapFacts facts(long partition, Stream<byte[]> batches) {
    RowDigest digest = new PickleDigest();
    batches.forEach(batch -> digest.add(partition, batch));
    MapFacts facts = new MapFacts();
    digest.describe(facts);
    return facts;
  }
}
