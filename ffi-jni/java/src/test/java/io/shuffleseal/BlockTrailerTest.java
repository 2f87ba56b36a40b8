package io.shuffleseal;

import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Java makes and proves the same trailers as Rust and C, by the same files of vectors. */
@Tag("fallback")
class BlockTrailerTest {
  private static final BlockPlace PLACE = new BlockPlace(3, 159, 14);

  static Stream<Arguments> trailers() throws IOException {
    return vectors("trailers.tsv");
  }

  static Stream<Arguments> badBlocks() throws IOException {
    return vectors("bad-blocks.tsv");
  }

  @ParameterizedTest
  @MethodSource("trailers")
  void trailerIsTheSameHoweverThePayloadComes(
      String shuffle, String map, String partition, String payloadHex, String trailerHex) {
    BlockPlace place = place(shuffle + ":" + map + ":" + partition);
    byte[] payload = bytes(payloadHex);
    BlockSealer sealer = new BlockSealer();
    sealer.update(payload, 0, payload.length);
    assertArrayEquals(bytes(trailerHex), sealer.finish(place));

    int half = payload.length / 2;
    ByteBuffer direct = ByteBuffer.allocateDirect(payload.length - half);
    direct.put(payload, half, direct.capacity()).flip();
    sealer.update(ByteBuffer.wrap(payload, 0, half));
    sealer.update(direct);
    assertArrayEquals(bytes(trailerHex), sealer.finish(place));
  }

  @ParameterizedTest
  @MethodSource("badBlocks")
  void proofFindsTheListedFault(
      String name, String mode, String places, String hex, String expected) throws IOException {
    List<BlockPlace> listed =
        places.equals("-")
            ? Collections.emptyList()
            : Arrays.stream(places.split(",", -1)).map(BlockTrailerTest::place).collect(toList());
    BlockSource whole = BlockSource.of(ByteBuffer.wrap(bytes(hex)));
    assertEquals(expected, outcome(mode, whole, listed), name);
    assertEquals(expected, outcome(mode, inPiecesOf(3, whole), listed), name);
  }

  /** On Java 8 this takes several native calls. The expected CRC is computed bit by bit. */
  @Test
  void longBlockHasTheCastagnoliCrc() throws IOException {
    byte[] block = new byte[200_001 + BlockSealer.TRAILER_LENGTH];
    new Random(1).nextBytes(block);
    BlockSealer sealer = new BlockSealer();
    sealer.update(block, 0, 7);
    sealer.update(block, 7, 200_001 - 7);
    System.arraycopy(sealer.finish(PLACE), 0, block, 200_001, BlockSealer.TRAILER_LENGTH);

    int crc = -1;
    for (int at = 0; at < block.length - Integer.BYTES; at++) {
      crc ^= block[at] & 0xFF;
      for (int bit = 0; bit < 8; bit++) {
        crc = crc >>> 1 ^ (-(crc & 1) & 0x82F63B78);
      }
    }
    assertEquals(~crc, ByteBuffer.wrap(block).getInt(block.length - Integer.BYTES));
    ByteBuffer direct = ByteBuffer.allocateDirect(block.length).put(block);
    direct.flip();
    assertEquals(200_001, new BlockProver().prove(BlockSource.of(direct), PLACE));
  }

  @Test
  void pieceOutsideItsArrayAndSourceThatGivesNothingAreRefused() {
    assertThrows(
        IndexOutOfBoundsException.class, () -> new BlockSealer().update(new byte[99], 30, 70));
    BlockSource stuck = inPiecesOf(0, BlockSource.of(ByteBuffer.allocate(20)));
    assertThrows(IllegalStateException.class, () -> new BlockProver().prove(stuck, PLACE));
  }

  private static String outcome(String mode, BlockSource bytes, List<BlockPlace> places)
      throws IOException {
    BlockProver prover = new BlockProver();
    try {
      long[] lengths =
          mode.equals("one")
              ? new long[] {prover.prove(bytes, places.get(0))}
              : mode.equals("ordered")
                  ? prover.proveBatch(bytes, places)
                  : prover.proveInAnyOrder(bytes, places);
      long trailers = (long) BlockSealer.TRAILER_LENGTH * places.size();
      assertEquals(bytes.size() - trailers, Arrays.stream(lengths).sum());
      return "ok";
    } catch (BadBlockException e) {
      return e.fault().name().toLowerCase(Locale.ROOT);
    }
  }

  private static BlockSource inPiecesOf(int most, BlockSource whole) {
    return new BlockSource() {
      @Override
      public long size() {
        return whole.size();
      }

      @Override
      public ByteBuffer read(long position, long length) throws IOException {
        return whole.read(position, Math.min(most, length));
      }
    };
  }

  private static Stream<Arguments> vectors(String file) throws IOException {
    return Files.readAllLines(Paths.get(System.getProperty("checkout"), "tests/data", file))
        .stream()
        .filter(line -> !line.startsWith("#"))
        .map(line -> Arguments.of((Object[]) line.split("\t", -1)));
  }

  private static BlockPlace place(String ids) {
    long[] parts = Arrays.stream(ids.split(":", -1)).mapToLong(Long::parseLong).toArray();
    return new BlockPlace((int) parts[0], parts[1], (int) parts[2]);
  }

  private static byte[] bytes(String hex) {
    byte[] bytes = new byte[hex.length() / 2];
    for (int at = 0; at < bytes.length; at++) {
      bytes[at] = (byte) Integer.parseInt(hex.substring(2 * at, 2 * at + 2), 16);
    }
    return bytes;
  }
}
