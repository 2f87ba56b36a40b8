package io.shuffleseal.spark.live;

import io.shuffleseal.Algorithm;
import io.shuffleseal.spark.MapStatusSealer;
import java.io.IOException;
import java.io.Serializable;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.apache.spark.shuffle.sort.io.LocalDiskShuffleDataIO;
import org.apache.spark.storage.BlockManagerId;
import scala.Option;
import scala.Product2;
import scala.collection.Iterator;

/** Shuffle managers that the plugin has never seen. */
public final class OtherManagers {
  private OtherManagers() {}

  /** Reports Spark's own statuses. */
  public static class OtherManager extends SortShuffleManager {
    public OtherManager(SparkConf conf) {
      super(conf);
    }

    MapStatus report(MapStatus stock, int shuffleId, int mapIndex, long[] lengths) {
      return stock;
    }

    @Override
    public <K, V> ShuffleWriter<K, V> getWriter(
        ShuffleHandle handle, long mapId, TaskContext task, ShuffleWriteMetricsReporter metrics) {
      ShuffleWriter<K, V> stock = super.getWriter(handle, mapId, task, metrics);
      return new ShuffleWriter<K, V>() {
        @Override
        public void write(Iterator<Product2<K, V>> records) throws IOException {
          stock.write(records);
        }

        @Override
        public Option<MapStatus> stop(boolean success) {
          return stock
              .stop(success)
              .map(it -> report(it, handle.shuffleId(), task.partitionId(), getPartitionLengths()));
        }

        @Override
        public long[] getPartitionLengths() {
          return stock.getPartitionLengths();
        }
      };
    }
  }

  /** Keeps its blocks where Spark does, but the plugin cannot know that. */
  public static final class OtherStorage extends LocalDiskShuffleDataIO {
    public OtherStorage(SparkConf conf) {
      super(conf);
    }
  }

  /** Has a status class of its own. */
  public static final class OwnStatusManager extends OtherManager {
    public OwnStatusManager(SparkConf conf) {
      super(conf);
    }

    @Override
    MapStatus report(MapStatus stock, int shuffleId, int mapIndex, long[] lengths) {
      return new OwnStatus(stock);
    }
  }

  /** Uses the stamp API, with extra bytes that the plugin cannot know. */
  public static final class OwnStampManager extends OtherManager {
    public OwnStampManager(SparkConf conf) {
      super(conf);
    }

    @Override
    MapStatus report(MapStatus stock, int shuffleId, int mapIndex, long[] lengths) {
      new MapStatusSealer(shuffleId, lengths.length, Algorithm.CRC32)
          .withExtra(status -> new byte[] {1})
          .stamp(stock, mapIndex, lengths);
      return stock;
    }
  }

  private static final class OwnStatus implements MapStatus, Serializable {
    private static final long serialVersionUID = 1;

    private final MapStatus stock;

    OwnStatus(MapStatus stock) {
      this.stock = stock;
    }

    @Override
    public BlockManagerId location() {
      return stock.location();
    }

    @Override
    public void updateLocation(BlockManagerId location) {
      stock.updateLocation(location);
    }

    @Override
    public long getSizeForBlock(int partition) {
      return stock.getSizeForBlock(partition);
    }

    @Override
    public long mapId() {
      return stock.mapId();
    }
  }
}
