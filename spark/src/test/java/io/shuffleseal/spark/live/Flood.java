package io.shuffleseal.spark.live;

import io.shuffleseal.Algorithm;
import io.shuffleseal.BlockSealer;
import io.shuffleseal.spark.MapStatusSealer;
import io.shuffleseal.spark.internal.status.Internals;
import io.shuffleseal.spark.internal.status.Kind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.Arrays;
import org.apache.spark.ShuffleStatus;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.MetadataFetchFailedException;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.ShuffleIndexBlockId;

/** A made-up shuffle of 200,000 maps in local mode, whose statuses all get damaged. */
public final class Flood {
  public static final int MAPS = 200_000;

  private final App app;
  private final int id;

  /** Only the first {@code indexFiles} maps get one. */
  public Flood(App app, int partitions, int indexFiles) throws IOException {
    this.app = app;
    this.id = app.spark.sc().newShuffleId();
    long[] lengths = new long[partitions];
    Arrays.fill(lengths, 100);
    ByteBuffer index = ByteBuffer.allocate((partitions + 1) * Long.BYTES);
    for (int partition = 0; partition <= partitions; partition++) {
      index.putLong((100L + BlockSealer.TRAILER_LENGTH) * partition);
    }
    BlockManager blocks = app.spark.env().blockManager();
    MapStatusSealer writer = new MapStatusSealer(id, partitions, Algorithm.CRC32);
    MapStatus pattern = Kind.COMPRESSED.at(blocks.shuffleServerId(), 0, lengths);
    app.tracker().registerShuffle(id, MAPS, partitions);
    for (int map = 0; map < MAPS; map++) {
      MapStatus status = Kind.COMPRESSED.at(blocks.shuffleServerId(), map);
      Internals.set(status, "compressedSizes", Internals.compressedSizes(pattern));
      writer.stamp(status, map, lengths);
      Shuffle.register(app, id, map, status);
      if (map < indexFiles) {
        ShuffleIndexBlockId block = new ShuffleIndexBlockId(id, map, 0);
        Files.write(blocks.diskBlockManager().getFile(block).toPath(), index.array());
      }
    }
  }

  public ShuffleStatus record() {
    return app.tracker().shuffleStatuses().apply(id);
  }

  /** Empties a block of every status, and reads. Returns whether Spark is told to rerun maps. */
  public boolean strikeAndRead() {
    Arrays.stream(record().mapStatuses()).forEach(status -> Internals.flip(status, 0));
    try {
      app.tracker().getMapSizesByExecutorId(id, 0);
      return false;
    } catch (Exception e) {
      // Scala throws this checked exception without declaring it.
      if (e instanceof MetadataFetchFailedException) {
        return true;
      }
      throw e;
    }
  }

  /** The heap that is in use after a collection. */
  public static long liveBytes() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }
}
