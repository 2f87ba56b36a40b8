package io.shuffleseal.spark.live;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;

/** Ways to damage one map's files. */
public enum FileFault {
  CUT_AT_BLOCK,
  EMPTIED,
  /** Two offsets of the index become equal, and the next block follows on. */
  BLOCK_LEFT_OUT,
  BLOCK_REPEATED,
  BLOCKS_SWAPPED,
  /** Bytes are added to a block, with the index to match. */
  BLOCK_LENGTHENED,
  /** The files are replaced by those of the next map. */
  OTHER_MAP,
  CUT_ANYWHERE,
  HOLE,
  BIT_IN_DATA,
  BIT_IN_INDEX,
  INDEX_CUT;

  public void strike(Shuffle shuffle, SplittableRandom random) {
    int map = random.nextInt(shuffle.statuses().length);
    strike(shuffle, map, random.nextInt(shuffle.partitions - 1), random);
  }

  /** The block is not the last. The faults that take any byte of the file leave it to chance. */
  public void strike(Shuffle shuffle, int map, int block, SplittableRandom random) {
    int from = this == OTHER_MAP ? (map + 1) % shuffle.statuses().length : map;
    try {
      byte[] index = Files.readAllBytes(shuffle.indexFile(from));
      byte[] data = damage(Files.readAllBytes(shuffle.dataFile(from)), index, block, random);
      Files.write(shuffle.dataFile(map), data);
      Files.write(
          shuffle.indexFile(map),
          this == INDEX_CUT ? Arrays.copyOf(index, Long.BYTES * (block + 1)) : index);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Flips a bit in the middle of one block. */
  public static void flip(Shuffle shuffle, int map, int block) {
    try {
      flip(shuffle.dataFile(map), shuffle.indexFile(map), block);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void flip(Path dataFile, Path indexFile, int block) throws IOException {
    LongBuffer offsets = ByteBuffer.wrap(Files.readAllBytes(indexFile)).asLongBuffer();
    byte[] data = Files.readAllBytes(dataFile);
    data[(int) ((offsets.get(block) + offsets.get(block + 1)) / 2)] ^= 4;
    Files.write(dataFile, data);
  }

  /** Returns the new data, and changes the index in place. */
  private byte[] damage(byte[] data, byte[] index, int block, SplittableRandom random) {
    LongBuffer offsets = ByteBuffer.wrap(index).asLongBuffer();
    List<byte[]> blocks = new ArrayList<>();
    for (int each = 0; each + 1 < offsets.limit(); each++) {
      blocks.add(Arrays.copyOfRange(data, (int) offsets.get(each), (int) offsets.get(each + 1)));
    }
    byte[] victim = blocks.get(block);
    switch (this) {
      case CUT_AT_BLOCK:
        return Arrays.copyOf(data, (int) offsets.get(block + 1));
      case BLOCK_LEFT_OUT:
        blocks.set(block, new byte[0]);
        return join(blocks, offsets);
      case BLOCK_REPEATED:
        blocks.set(block, ByteBuffer.allocate(2 * victim.length).put(victim).put(victim).array());
        return join(blocks, offsets);
      case BLOCKS_SWAPPED:
        Collections.swap(blocks, block, block + 1);
        return join(blocks, offsets);
      case BLOCK_LENGTHENED:
        blocks.set(block, Arrays.copyOf(victim, victim.length + 1 + random.nextInt(40)));
        return join(blocks, offsets);
      case BIT_IN_INDEX:
        // In an offset's low bytes: the others only point past the file's end.
        index[Long.BYTES * (block + 2) - 1 - random.nextInt(2)] ^= (byte) (1 << random.nextInt(8));
        return data;
      default:
        return damage(data, random);
    }
  }

  /** For the faults that need no index, which can strike any file. */
  public byte[] damage(byte[] data, SplittableRandom random) {
    int at = random.nextInt(data.length);
    if (this == HOLE) {
      // It starts at a byte that is not zero, so that it changes something.
      while (at > 0 && data[at] == 0) {
        at--;
      }
      Arrays.fill(data, at, Math.min(data.length, at + (8 << random.nextInt(10))), (byte) 0);
    } else if (this == BIT_IN_DATA) {
      data[at] ^= (byte) (1 << random.nextInt(8));
    }
    return this == CUT_ANYWHERE ? Arrays.copyOf(data, at) : this == EMPTIED ? new byte[0] : data;
  }

  private static byte[] join(List<byte[]> blocks, LongBuffer offsets) {
    ByteBuffer data = ByteBuffer.allocate(blocks.stream().mapToInt(block -> block.length).sum());
    for (int block = 0; block < blocks.size(); block++) {
      offsets.put(block + 1, data.put(blocks.get(block)).position());
    }
    return data.array();
  }
}
