package io.shuffleseal;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("fallback")
class StampTest {
  private static final OptionalInt ANY = OptionalInt.empty();
  private static final byte[] NONE = {};

  private final long[] lengths = {0, 4096, 17};
  private final StatusView status = sizes(0, 88, 30);
  private final byte[] stamp = Stamp.make(lengths, status, Algorithm.CRC32, OptionalInt.of(6));

  /** Java has no view of an index file. */
  static Stream<String> storedStamps() throws IOException {
    return Files.readAllLines(Paths.get(System.getProperty("checkout"), "tests/data/stamps.tsv"))
        .stream()
        .skip(1)
        .filter(row -> !row.contains("\tindex\t"));
  }

  @ParameterizedTest(name = "row {index}")
  @MethodSource("storedStamps")
  void storedStampIsMadeAndAccepted(String row) {
    String[] cells = row.split("\t", -1);
    OptionalInt epoch =
        cells[1].equals("-") ? ANY : OptionalInt.of(Integer.parseUnsignedInt(cells[1]));
    int shuffleId = Integer.parseInt(cells[2]);
    int mapIndex = Integer.parseInt(cells[3]);
    long mapId = Long.parseLong(cells[4]);
    long[] written = Arrays.stream(cells[5].split(",")).mapToLong(Long::parseLong).toArray();
    byte[] sizes = bytes(cells[7]);
    byte[] extra = bytes(cells[8]);
    byte[] stored = bytes(cells[9]);
    StatusView view =
        cells[6].equals("lengths")
            ? StatusView.ofLengths(shuffleId, mapIndex, mapId, written, extra)
            : cells[6].equals("sizes")
                ? StatusView.ofCompressedSizes(shuffleId, mapIndex, mapId, sizes, extra)
                : StatusView.ofEmptyBlocks(
                    shuffleId, mapIndex, mapId, sizes, written.length, extra);

    assertArrayEquals(stored, Stamp.make(written, view, Algorithm.parse(cells[0]), epoch));
    assertEquals(Verdict.INTACT, Stamp.verify(stored, view, epoch));
    assertEquals(epoch, Stamp.epochOf(stored));
  }

  @Test
  void verdictSaysWhatChanged() {
    assertEquals(Verdict.INTACT, Stamp.verify(stamp, status, ANY));
    assertEquals(Verdict.STALE, Stamp.verify(stamp, status, OptionalInt.of(7)));
    assertEquals(Verdict.NO_STAMP, Stamp.verify(NONE, status, ANY));
    assertEquals(Verdict.DAMAGED_STAMP, Stamp.verify(Arrays.copyOf(stamp, 9), status, ANY));
    assertEquals(Verdict.DAMAGED_BLOCKS, Stamp.verify(stamp, sizes(0, 88, 0), ANY));
    assertEquals(Verdict.DAMAGED_FIELDS, Stamp.verify(stamp, sizes(0, 88, 31), ANY));
    StatusView malformed = StatusView.ofEmptyBlocks(3, 14, 159, new byte[5], 3, NONE);
    assertEquals(Verdict.DAMAGED_BLOCKS, Stamp.verify(stamp, malformed, ANY));
  }

  @Test
  void noFlippedBitOfTheStampIsIntactOrStale() {
    for (int bit = 0; bit < stamp.length * 8; bit++) {
      byte[] damaged = stamp.clone();
      damaged[bit / 8] ^= (byte) (1 << (bit % 8));
      // The two low bits choose the algorithm. The epoch and the seal start at the sixth byte.
      Verdict expected =
          bit < 2
              ? Verdict.DAMAGED_BLOCKS
              : bit < 40 ? Verdict.DAMAGED_STAMP : Verdict.DAMAGED_FIELDS;
      assertEquals(expected, Stamp.verify(damaged, status, OptionalInt.of(6)), "bit " + bit);
    }
  }

  @Test
  void statusThatDisagreesWithTheLengthsGetsNoStamp() {
    assertThrows(
        ChecksumMismatchException.class,
        () -> Stamp.make(lengths, sizes(0, 88, 0), Algorithm.CRC32, ANY));
  }

  private static StatusView sizes(int first, int second, int third) {
    byte[] sizes = {(byte) first, (byte) second, (byte) third};
    return StatusView.ofCompressedSizes(3, 14, 159, sizes, NONE);
  }

  private static byte[] bytes(String hex) {
    if (hex.equals("-")) {
      return NONE;
    }
    // The leading 1 keeps zeros at the start.
    byte[] bytes = new BigInteger("1" + hex, 16).toByteArray();
    return Arrays.copyOfRange(bytes, 1, bytes.length);
  }
}
