package io.shuffleseal.spark.internal.blocks;

import io.shuffleseal.BadBlockException;
import io.shuffleseal.BlockPlace;
import io.shuffleseal.BlockProver;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import org.apache.spark.SparkEnv;
import org.apache.spark.storage.DiskBlockManager;
import org.apache.spark.storage.ShuffleDataBlockId;
import org.apache.spark.storage.ShuffleIndexBlockId;

/**
 * With {@code spark.shuffle.useOldFetchProtocol}, all attempts of a map have the same file names,
 * and Spark keeps the first attempt's files. A rerun would then never replace a bad block.
 */
final class EarlierOutput {
  private EarlierOutput() {}

  /** Returns whether an earlier attempt's files are there, and stay. Bad ones lose their index. */
  static boolean keepIfIntact(MapSeals seals) throws IOException {
    SparkEnv env = SparkEnv.get();
    if (!env.conf().getBoolean("spark.shuffle.useOldFetchProtocol", false)) {
      return false;
    }
    DiskBlockManager disks = env.blockManager().diskBlockManager();
    File index = disks.getFile(new ShuffleIndexBlockId(seals.shuffleId, seals.mapId, 0));
    File data = disks.getFile(new ShuffleDataBlockId(seals.shuffleId, seals.mapId, 0));
    if (index.exists() && isIntact(index, data, seals)) {
      return true;
    }
    Files.deleteIfExists(index.toPath());
    return false;
  }

  private static boolean isIntact(File index, File data, MapSeals seals) throws IOException {
    LongBuffer offsets = ByteBuffer.wrap(Files.readAllBytes(index.toPath())).asLongBuffer();
    if (offsets.limit() != seals.lengths.length + 1) {
      return false;
    }
    BlockProver prover = new BlockProver();
    for (int partition = 0; partition < seals.lengths.length; partition++) {
      long length = offsets.get(partition + 1) - offsets.get(partition);
      if (length == 0 && seals.lengths[partition] == 0) {
        continue;
      }
      try (FileSource block = new FileSource(data, offsets.get(partition), length)) {
        prover.prove(block, new BlockPlace(seals.shuffleId, seals.mapId, partition));
      } catch (BadBlockException | EOFException | NoSuchFileException bad) {
        return false;
      }
    }
    return true;
  }
}
