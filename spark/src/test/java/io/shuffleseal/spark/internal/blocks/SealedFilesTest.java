package io.shuffleseal.spark.internal.blocks;

import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.BlockPlace;
import io.shuffleseal.BlockProver;
import io.shuffleseal.BlockSealer;
import io.shuffleseal.BlockSource;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.roaringbitmap.RoaringBitmap;

/** Sealing a data file in place, and reading sealed blocks back from one. */
class SealedFilesTest {
  private static final BlockPlace MAP = new BlockPlace(3, 14, 0);

  @TempDir Path folder;

  /**
   * Blocks of every scale around the buffers' sizes, and so many that the trailers outgrow them.
   */
  @ParameterizedTest
  @CsvSource({"1, 400000", "7, 300000", "300, 2000", "20000, 20"})
  void fileThatIsSealedInPlaceHasThePayloadsThatItHad(int partitions, int longest)
      throws IOException {
    Random random = new Random(partitions);
    long[] stock = new long[partitions];
    Arrays.setAll(stock, p -> p % 3 == 1 ? 0 : 1 + random.nextInt(longest));
    byte[] payloads = new byte[(int) Arrays.stream(stock).sum()];
    random.nextBytes(payloads);
    File data = Files.write(folder.resolve("data"), payloads).toFile();

    long[] lengths = stock.clone();
    FileSealer.seal(data, lengths, new long[0], new MapSeals(3, 14, partitions));
    assertEquals(Arrays.stream(lengths).sum(), data.length());
    Sealing.subtractTrailers(lengths);
    assertArrayEquals(stock, lengths);

    List<BlockPlace> places =
        IntStream.range(0, partitions)
            .filter(p -> stock[p] > 0)
            .mapToObj(p -> new BlockPlace(3, 14, p))
            .collect(toList());
    try (FileSource source = new FileSource(data, 0, data.length())) {
      long[] proven = new BlockProver().proveBatch(source, places);
      assertArrayEquals(payloads, strip(Files.readAllBytes(data.toPath()), proven));
    }
  }

  @Test
  void salvageTakesOffEveryTrailerWhicheverBitIsFlipped() throws IOException {
    byte[] batch = batchOf(30, 1, 70);
    for (int bit = 0; bit < 8 * batch.length; bit++) {
      batch[bit / 8] ^= (byte) (1 << (bit % 8));
      assertArrayEquals(new long[] {30, 1, 70}, salvage(batch, batch.length), "bit " + bit);
      batch[bit / 8] ^= (byte) (1 << (bit % 8));
    }
  }

  @Test
  void salvageOfAFileThatIsCutShortKeepsWhatIsThere() throws IOException {
    byte[] batch = batchOf(30, 1, 70);
    assertArrayEquals(new long[] {30, 1, 7}, salvage(Arrays.copyOf(batch, 70), batch.length));
    assertArrayEquals(new long[0], salvage(new byte[0], batch.length));
  }

  /** Spark's deserializers would take an EOFException for the end of the rows. */
  @Test
  void fileThatIsCutAfterItsProofDoesNotJustEnd() {
    byte[] cut = Arrays.copyOf(batchOf(30, 70), 60);
    IOException failure = assertThrows(IOException.class, () -> strip(cut, new long[] {30, 70}));
    assertFalse(failure instanceof EOFException);
  }

  @Test
  void chunksMustHoldEachMergedMapOnce() {
    RoaringBitmap merged = RoaringBitmap.bitmapOf(0, 1, 2);
    RoaringBitmap first = RoaringBitmap.bitmapOf(0, 2);
    RoaringBitmap second = RoaringBitmap.bitmapOf(1);
    assertTrue(MergedChunks.addUpTo(new RoaringBitmap[] {first, second}, merged));
    assertFalse(MergedChunks.addUpTo(new RoaringBitmap[] {first}, merged));
    assertFalse(MergedChunks.addUpTo(new RoaringBitmap[] {first, second, second}, merged));
    assertFalse(
        MergedChunks.addUpTo(new RoaringBitmap[] {first, RoaringBitmap.bitmapOf(3)}, merged));
  }

  private static long[] salvage(byte[] bytes, long expectedSize) throws IOException {
    return Salvage.payloadLengths(BlockSource.of(ByteBuffer.wrap(bytes)), expectedSize, MAP);
  }

  private static byte[] batchOf(int... lengths) {
    ByteBuffer batch =
        ByteBuffer.allocate(Arrays.stream(lengths).map(n -> n + BlockSealer.TRAILER_LENGTH).sum());
    BlockSealer sealer = new BlockSealer();
    for (int partition = 0; partition < lengths.length; partition++) {
      byte[] payload = new byte[lengths[partition]];
      new Random(partition).nextBytes(payload);
      sealer.update(payload, 0, payload.length);
      batch.put(payload).put(sealer.finish(new BlockPlace(3, 14, partition)));
    }
    return batch.array();
  }

  private static byte[] strip(byte[] sealed, long[] lengths) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try (InputStream in = new Payloads(new ByteArrayInputStream(sealed), lengths, () -> {})) {
      byte[] piece = new byte[1000];
      for (int count; (count = in.read(piece)) >= 0; ) {
        out.write(piece, 0, count);
      }
    }
    return out.toByteArray();
  }
}
