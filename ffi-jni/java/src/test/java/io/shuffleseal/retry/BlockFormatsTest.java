package io.shuffleseal.retry;

import static io.shuffleseal.retry.Failures.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.shuffleseal.retry.StageRetryException.Kind;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

class BlockFormatsTest {
  private static final BlockLayout LAYOUT = BlockLayout.DEFAULT;

  @Test
  void blockIdsFollowUniffle() {
    assertEquals(BlockLayout.of(18, 24, 21), LAYOUT);
    assertEquals("20/20/23", BlockLayout.forSpark(1 << 20, 4, true).toString());
    long id = LAYOUT.blockId(1, 2, 3);
    assertEquals(1L << 45 | 2L << 21 | 3, id);
    assertArrayEquals(
        new long[] {1, 2, 3},
        new long[] {LAYOUT.sequence(id), LAYOUT.partition(id), LAYOUT.taskAttemptId(id)});
    assertEquals(5 << 2 | 3, LAYOUT.mapAttemptTaskId(5, 3, 4, false));
    assertFails(Kind.ID_OVERFLOW, "task attempt id 2097152", () -> LAYOUT.blockId(0, 0, 1 << 21));
    assertThrows(IllegalArgumentException.class, () -> LAYOUT.blockId(-1, 0, 0));
    assertThrows(IllegalArgumentException.class, () -> BlockLayout.of(18 + 256, 24, 21));
  }

  @Test
  void bitmapsEqualThoseOfRoaring64NavigableMap() throws IOException {
    Random random = new Random(4);
    for (int size : new int[] {0, 1, 2, 100, 4096, 4097, 20_000}) {
      for (long bound : new long[] {1L << 13, 1L << 18, 1L << 34, Long.MAX_VALUE}) {
        long[] ids = random.longs(size, 0, bound).toArray();
        Roaring64NavigableMap theirs = Roaring64NavigableMap.bitmapOf(ids);
        byte[] ours = BlockIdBitmap.write(ids);
        assertArrayEquals(serialize(theirs), ours);
        assertArrayEquals(theirs.toArray(), deserialize(ours).toArray());
        theirs.runOptimize();
        assertArrayEquals(theirs.toArray(), BlockIdBitmap.read(serialize(theirs), size));
      }
    }
  }

  @Test
  void aGatesResultOpensInRoaring64NavigableMap() throws IOException {
    long[] ids =
        LongStream.range(0, 30_000)
            .map(i -> LAYOUT.blockId(i % 2, i % 3, i / 6))
            .sorted()
            .toArray();
    try (Gate gate = new Gate(LAYOUT)) {
      long incarnation = gate.advance(0, () -> {});
      gate.addResult(0, incarnation, ids);
      assertArrayEquals(ids, deserialize(gate.getResult(0, incarnation, 0, 3)).toArray());
    }
  }

  @Test
  void signedBitmapsAndEmptiedBucketsAreRead() throws IOException {
    Roaring64NavigableMap theirs = new Roaring64NavigableMap(/* signedLongs= */ true);
    theirs.addLong(7);
    theirs.addLong(1L << 40);
    theirs.andNot(Roaring64NavigableMap.bitmapOf(7));
    assertArrayEquals(new long[] {1L << 40}, BlockIdBitmap.read(serialize(theirs), 1));
  }

  @Test
  void aSmallBitmapOfBillionsIsRefused() throws IOException {
    Roaring64NavigableMap theirs = new Roaring64NavigableMap();
    theirs.addRange(0, 1L << 31);
    theirs.runOptimize();
    byte[] bytes = serialize(theirs);
    assertFails(
        Kind.TOO_LARGE, "2147483648 block ids", () -> BlockIdBitmap.read(bytes, Integer.MAX_VALUE));
    assertFails(Kind.MALFORMED, "cut short", () -> BlockIdBitmap.read(Arrays.copyOf(bytes, 20), 1));
  }

  @Test
  void indexRecordsAreBigEndian() {
    ByteBuffer stored =
        ByteBuffer.allocate(47).putLong(1).putInt(2).putInt(3).putLong(-4).putLong(5).putLong(6);
    List<IndexRecord> records = IndexRecord.readAll(stored.array());
    assertEquals(1, records.size());
    IndexRecord only = records.get(0);
    assertArrayEquals(
        new long[] {1, 2, 3, -4, 5, 6},
        new long[] {
          only.offset(),
          only.length(),
          only.uncompressedLength(),
          only.crc(),
          only.blockId(),
          only.taskAttemptId()
        });
    assertArrayEquals(Arrays.copyOf(stored.array(), IndexRecord.SIZE), only.toBytes());
    assertFails(
        Kind.MALFORMED, "negative length", () -> IndexRecord.readAll(stored.putInt(8, -2).array()));
  }

  @Test
  void aFilterKeepsOrderAcrossPins() {
    long[] ids = LongStream.range(0, 150_000).map(i -> LAYOUT.blockId(i, 0, i % 7)).toArray();
    long[] expected = Arrays.stream(ids).filter(id -> (id & 7) == 2 || (id & 7) == 5).toArray();
    ByteBuffer index = ByteBuffer.allocate(ids.length * IndexRecord.SIZE + 9);
    for (long id : ids) {
      index.put(new byte[24]).putLong(id).putLong(id & 7);
    }
    try (TaskFilter filter = new TaskFilter(LAYOUT, 2, 5)) {
      assertArrayEquals(expected, Arrays.copyOf(ids, filter.retainIds(ids)));
      byte[] kept = Arrays.copyOf(index.array(), filter.retainIndex(index.array()));
      assertArrayEquals(
          expected, IndexRecord.readAll(kept).stream().mapToLong(IndexRecord::blockId).toArray());
      assertEquals(0, filter.retainIds(new long[0]));
      assertFails(
          Kind.MISSING_BLOCKS, "task attempt 5", () -> filter.requireBlocks(new long[] {2}));
      assertThrows(NullPointerException.class, () -> filter.retainIds(null));
    }
  }

  @Test
  void aStatusOfAnOldEpochIsStale() {
    assertEquals(StatusVerdict.STALE, StatusVerdict.of(0, 1));
    assertEquals(StatusVerdict.CURRENT, StatusVerdict.of(1, 1));
    assertFails(Kind.FUTURE_EPOCH, "epoch 2", () -> StatusVerdict.of(2, 1));
  }

  private static byte[] serialize(Roaring64NavigableMap bitmap) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    bitmap.serialize(new DataOutputStream(bytes));
    return bytes.toByteArray();
  }

  private static Roaring64NavigableMap deserialize(byte[] bytes) throws IOException {
    Roaring64NavigableMap bitmap = new Roaring64NavigableMap();
    bitmap.deserialize(new DataInputStream(new ByteArrayInputStream(bytes)));
    return bitmap;
  }

  @Test
  void aGapOrALostLastBlockIsFound() {
    long[] ids = new long[4];
    Arrays.setAll(ids, sequence -> BlockLayout.DEFAULT.blockId(sequence, 6, 5));
    try (TaskFilter filter = new TaskFilter(BlockLayout.DEFAULT, 5)) {
      filter.requireBlockCount(ids, 4);
      long[] gap = {ids[0], ids[1], ids[1], ids[3]};
      assertFails(Kind.MISSING_BLOCKS, "block 2 is missing", () -> filter.requireBlocks(gap));
      long[] cut = {ids[0], ids[1], ids[2], ids[2]};
      assertFails(Kind.MISSING_BLOCKS, "found 3 blocks", () -> filter.requireBlockCount(cut, 4));
      assertThrows(IllegalArgumentException.class, () -> filter.requireBlockCount(ids, -1));
    }
  }

  @Test
  void aMergedBlockHasNoTask() {
    byte[] stored = new IndexRecord(0, 1, 1, -1, 1, -1).toBytes();
    assertEquals(-1, IndexRecord.readAll(stored).get(0).taskAttemptId());
  }
}
