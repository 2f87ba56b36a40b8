package io.shuffleseal.spark.internal.status;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockId;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.Iterator;
import scala.collection.JavaConverters;
import scala.collection.Seq;

/** Spark's list of the blocks that a reader will fetch: by location, each with size and map. */
public final class Listing {
  private final List<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> locations =
      new ArrayList<>();

  public Listing(Iterator<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> blocks) {
    while (blocks.hasNext()) {
      locations.add(blocks.next());
    }
  }

  /** The blocks again, in Spark's order. */
  public Iterator<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> blocks() {
    return JavaConverters.asScalaIterator(locations.iterator());
  }

  /**
   * Adds the tag of each listed block of the range to the sum of its partition. Returns false if
   * one has no valid size.
   */
  boolean addBlocks(BlockRange range, int[] sums) {
    for (Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>> location : locations) {
      long locationHash = Address.hashOf(location._1());
      for (Iterator<Tuple3<BlockId, Object, Object>> each = location._2().iterator();
          each.hasNext(); ) {
        Tuple3<BlockId, Object, Object> listed = each.next();
        int mapIndex = (Integer) listed._3();
        if (mapIndex >= range.startMap && mapIndex < range.endMap) {
          if ((Long) listed._2() <= 0) {
            return false;
          }
          ShuffleBlockId block = (ShuffleBlockId) listed._1();
          sums[block.reduceId() - range.startPartition] +=
              Tags.of(mapIndex, block.mapId(), locationHash);
        }
      }
    }
    return true;
  }
}
