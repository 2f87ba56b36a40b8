package io.shuffleseal;

import static io.shuffleseal.NonEmptyChecksum.compute;
import static io.shuffleseal.NonEmptyChecksum.computeFromCompressedSizes;
import static io.shuffleseal.NonEmptyChecksum.computeFromEmptyBlocks;
import static io.shuffleseal.NonEmptyChecksum.computeFromIndex;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.abort;

import io.shuffleseal.internal.NativeLibrary;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.Checksum;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.roaringbitmap.RoaringBitmap;

@Tag("fallback")
class KnownAnswersTest {
  private static final Path DATA = Paths.get(System.getProperty("checkout"), "tests", "data");

  static Stream<Arguments> vectors() throws IOException {
    return rows("vectors.tsv");
  }

  static Stream<Arguments> sparkFiles() throws IOException {
    return rows("spark/expected.tsv");
  }

  @Test
  void thisRunUsesTheCodeThatItIsMeantToTest() {
    boolean off = "off".equals(System.getProperty("shuffleseal.native"));
    assertEquals(off, ShuffleSeal.backend().equals("java"));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("vectors")
  void everySourceGivesTheVector(String name, Function<String, String> row) {
    int partitions = Integer.parseInt(row.apply("partitions"));
    MapOutput output = new MapOutput(partitions, parseSet(row.apply("non_empty")));
    assertEverySource(output, algorithm -> expected(row, algorithm), name, Algorithm.values());
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("sparkFiles")
  void filesFromSparkGiveTheirChecksum(String name, Function<String, String> row)
      throws IOException {
    int partitions = Integer.parseInt(row.apply("partitions"));
    byte[] index = Files.readAllBytes(DATA.resolve("spark/" + name + ".index"));
    ByteBuffer offsets = ByteBuffer.wrap(index);
    long[] lengths =
        IntStream.range(0, partitions)
            .mapToLong(i -> offsets.getLong(8 * i + 8) - offsets.getLong(8 * i))
            .toArray();
    boolean hasSizes = Files.exists(DATA.resolve("spark/" + name + ".sizes"));
    byte[] status =
        Files.readAllBytes(DATA.resolve("spark/" + name + (hasSizes ? ".sizes" : ".roaring")));

    for (Algorithm algorithm : Algorithm.values()) {
      OptionalInt expected = expected(row, algorithm);
      assertEquals(expected, compute(lengths, algorithm));
      assertEquals(expected, computeFromIndex(index, algorithm));
      assertEquals(
          expected,
          hasSizes
              ? computeFromCompressedSizes(status, algorithm)
              : computeFromEmptyBlocks(status, partitions, algorithm));
    }
  }

  @ParameterizedTest
  @CsvSource({"CRC32, CRC32", "ADLER32, Adler32", "CRC32C, CRC32C"})
  void everySourceAgreesWithJavaUtilZip(Algorithm algorithm, String jdkClass)
      throws ReflectiveOperationException {
    Checksum jdk;
    try {
      jdk =
          Class.forName("java.util.zip." + jdkClass)
              .asSubclass(Checksum.class)
              .getConstructor()
              .newInstance();
    } catch (ClassNotFoundException e) {
      jdk = abort("this JDK has no " + jdkClass);
    }
    Random random = new Random(1);
    IntStream boundaries =
        IntStream.of(512, 4096, 1 << 16, 1 << 20).flatMap(n -> IntStream.of(n, n + 1));
    for (int partitions : IntStream.concat(IntStream.rangeClosed(0, 300), boundaries).toArray()) {
      for (double density : new double[] {0.02, 0.5, 1}) {
        MapOutput output =
            MapOutput.random(random, partitions, density, random.nextBoolean() ? 1 : 100);
        OptionalInt expected = hash(jdk, output.nonEmpty);
        assertEverySource(output, unused -> expected, partitions + " at " + density, algorithm);
      }
    }
  }

  @Test
  void bitmapValuesAtOrPastTheCountAreIgnored() {
    RoaringBitmap empty = RoaringBitmap.bitmapOf(0, 2, 4, 5, 6, 70_000, Integer.MIN_VALUE, -1);
    empty.add(0xFFFE_0000L, 0xFFFE_8000L);
    for (boolean runs : new boolean[] {false, true}) {
      assertEquals(
          OptionalInt.of(0xc14ba763),
          computeFromEmptyBlocks(MapOutput.serialize(empty, runs), 5, Algorithm.CRC32));
    }
  }

  private static void assertEverySource(
      MapOutput output,
      Function<Algorithm, OptionalInt> answers,
      String name,
      Algorithm... algorithms) {
    long[] lengths = output.lengths();
    byte[] sizes = output.compressedSizes();
    ByteBuffer index = ByteBuffer.wrap(output.index());
    if (output.partitions == NonEmptyChecksum.MAX_PARTITIONS) {
      // -Xcheck:jni copies all of an array for each of its pins, which would take many seconds.
      ByteBuffer direct = ByteBuffer.allocateDirect(index.capacity());
      direct.duplicate().put(index);
      index = direct;
    }
    byte[] plain = output.emptyBlocks(false);
    byte[] runs = output.emptyBlocks(true);
    for (Algorithm algorithm : algorithms) {
      OptionalInt expected = answers.apply(algorithm);
      String label = name + ", " + algorithm + " of ";
      assertEquals(expected, compute(lengths, algorithm), label + "lengths");
      assertEquals(expected, computeFromCompressedSizes(sizes, algorithm), label + "sizes");
      assertEquals(expected, computeFromIndex(index, algorithm), label + "the index");
      assertEquals(
          expected,
          computeFromEmptyBlocks(plain, output.partitions, algorithm),
          label + "a bitmap");
      assertEquals(
          expected, computeFromEmptyBlocks(runs, output.partitions, algorithm), label + "runs");
      if (output.partitions < 100 && NativeLibrary.isUsable()) {
        // The API keeps such small inputs in Java.
        int id = algorithm.ordinal();
        assertEquals(
            expected, Packed.unpack(NativeChecksum.ofLengths(lengths, id)), label + "lengths");
        byte[][] inputs = {sizes, runs, output.index()};
        for (Source source : Source.values()) {
          byte[] bytes = inputs[source.ordinal()];
          long checksum =
              NativeChecksum.ofBytes(
                  source.ordinal(), bytes, 0, bytes.length, output.partitions, id);
          assertEquals(expected, Packed.unpack(checksum), label + source);
        }
      }
    }
  }

  private static OptionalInt hash(Checksum jdk, BitSet nonEmpty) {
    ByteBuffer indices = ByteBuffer.allocate(nonEmpty.cardinality() * Integer.BYTES);
    nonEmpty.stream().forEach(indices::putInt);
    jdk.reset();
    jdk.update(indices.array(), 0, indices.capacity());
    return nonEmpty.isEmpty() ? OptionalInt.empty() : OptionalInt.of((int) jdk.getValue());
  }

  /** Gives each row's name, and its cells by column name. */
  private static Stream<Arguments> rows(String file) throws IOException {
    List<String> lines = Files.readAllLines(DATA.resolve(file));
    List<String> header = Arrays.asList(lines.get(0).split("\t", -1));
    return lines.stream()
        .skip(1)
        .map(line -> line.split("\t", -1))
        .map(
            cells ->
                Arguments.of(
                    cells[0], (Function<String, String>) column -> cells[header.indexOf(column)]));
  }

  private static OptionalInt expected(Function<String, String> row, Algorithm algorithm) {
    String hex = row.apply(algorithm.name().toLowerCase(Locale.ROOT));
    return hex.equals("none")
        ? OptionalInt.empty()
        : OptionalInt.of(Integer.parseUnsignedInt(hex, 16));
  }

  /** Parses {@code -}, or a comma list of {@code i}, {@code a..b} and {@code a..b/step}. */
  private static BitSet parseSet(String text) {
    BitSet set = new BitSet();
    for (String item : text.equals("-") ? new String[0] : text.split(",", -1)) {
      int[] numbers = Stream.of(item.split("\\.\\.|/", -1)).mapToInt(Integer::parseInt).toArray();
      int end = numbers.length > 1 ? numbers[1] : numbers[0] + 1;
      for (int i = numbers[0]; i < end; i += numbers.length > 2 ? numbers[2] : 1) {
        set.set(i);
      }
    }
    return set;
  }
}
