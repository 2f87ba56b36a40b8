package io.shuffleseal.spark.live;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.SplittableRandom;

/** Ways to damage one map's files. The first three lose or double whole blocks. */
public enum FileFault {
  CUT_AT_BLOCK,
  /** Two offsets of the index become equal, and the next block follows on. */
  BLOCK_LEFT_OUT,
  BLOCK_REPEATED,
  CUT_ANYWHERE,
  HOLE,
  BIT_IN_DATA,
  BIT_IN_INDEX;

  public void strike(Shuffle shuffle, SplittableRandom random) {
    int map = random.nextInt(shuffle.statuses().length);
    try {
      Path dataFile = shuffle.dataFile(map);
      Path indexFile = shuffle.indexFile(map);
      byte[] index = Files.readAllBytes(indexFile);
      int block = random.nextInt(shuffle.partitions - 1);
      Files.write(dataFile, damage(Files.readAllBytes(dataFile), index, block, random));
      Files.write(indexFile, index);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the new data, and changes the index in place. */
  private byte[] damage(byte[] data, byte[] index, int block, SplittableRandom random) {
    LongBuffer offsets = ByteBuffer.wrap(index).asLongBuffer();
    int start = (int) offsets.get(block);
    int end = (int) offsets.get(block + 1);
    switch (this) {
      case CUT_AT_BLOCK:
        return Arrays.copyOf(data, end);
      case BLOCK_LEFT_OUT:
      case BLOCK_REPEATED:
        int shift = this == BLOCK_REPEATED ? end - start : start - end;
        for (int later = block + 1; later < offsets.limit(); later++) {
          offsets.put(later, offsets.get(later) + shift);
        }
        int resume = this == BLOCK_REPEATED ? start : end;
        return ByteBuffer.allocate(data.length + shift)
            .put(data, 0, resume + shift)
            .put(data, resume, data.length - resume)
            .array();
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
      Arrays.fill(data, at, Math.min(data.length, at + (8 << random.nextInt(10))), (byte) 0);
    } else if (this == BIT_IN_DATA) {
      data[at] ^= (byte) (1 << random.nextInt(8));
    }
    return this == CUT_ANYWHERE ? Arrays.copyOf(data, at) : data;
  }
}
