package io.shuffleseal.spark.internal.status;

import io.shuffleseal.StatusView;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.scheduler.HighlyCompressedMapStatus;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.storage.BlockManagerId;
import org.roaringbitmap.Container;
import org.roaringbitmap.ContainerPointer;
import org.roaringbitmap.RoaringBitmap;
import scala.Tuple2;
import scala.collection.Iterator;

/**
 * {@code HighlyCompressedMapStatus}: a bitmap of the empty blocks, which also holds the stamp, the
 * sizes of the huge blocks, and the average size of the others.
 */
final class HighlyCompressedLayout extends StatusLayout {
  private static final String EMPTY_BLOCKS = "emptyBlocks";
  private static final String AVERAGE = "avgSize";
  private static final String HUGE_BLOCKS = "hugeBlockSizes";
  private static final StatusFields FIELDS = Fields.find();

  /** Several times the bitmap of 2^24 partitions. A damaged count may claim gigabytes. */
  private static final int MAX_BITMAP_BYTES = 1 << 23;

  static final HighlyCompressedLayout INSTANCE = new HighlyCompressedLayout();

  private HighlyCompressedLayout() {}

  /**
   * The seal covers the containers as they are stored, not the set that they stand for: in a
   * container that is out of order, a look-up can miss a value that an iteration finds.
   */
  @Override
  Snapshot read(MapStatus status, int partitions) {
    RoaringBitmap unstamped = new RoaringBitmap();
    byte[] stamp = {};
    ContainerPointer next = emptyBlocks(status).getContainerPointer();
    for (; next.getContainer() != null; next.advance()) {
      if (stamp.length != 0) {
        throw new IllegalStateException("a container follows the stamp");
      } else if (next.key() == BitmapStamp.KEY) {
        stamp = BitmapStamp.read(next.getContainer());
      } else {
        unstamped.append(next.key(), plausible(next.getContainer()));
      }
    }
    byte[] roaring = serialize(unstamped);
    return new Snapshot(status.mapId(), stamp, details(status)) {
      @Override
      StatusView viewWith(int shuffleId, int mapIndex, byte[] extra) {
        return StatusView.ofEmptyBlocks(shuffleId, mapIndex, mapId, roaring, partitions, extra);
      }

      @Override
      void tallyEmptyBlocks(int tag, int[] columns) {
        EmptyBlockTally.addEmptyBlocks(roaring, tag, columns);
      }
    };
  }

  @Override
  byte[] stampOf(MapStatus status, int partitions) {
    byte[] stamp = {};
    ContainerPointer next = emptyBlocks(status).getContainerPointer();
    for (; next.getContainer() != null; next.advance()) {
      if (next.key() == BitmapStamp.KEY) {
        stamp = BitmapStamp.read(next.getContainer());
      }
    }
    return stamp;
  }

  @Override
  void attach(MapStatus status, int partitions, byte[] stamp) {
    BitmapStamp.write(stamp, emptyBlocks(status));
  }

  @Override
  boolean hidesBlocks(MapStatus status, long[] lengths) {
    if (average(status) > 0 && hugeBlocks(status).isEmpty()) {
      return false;
    }
    for (int partition = 0; partition < lengths.length; partition++) {
      if (lengths[partition] != 0 && status.getSizeForBlock(partition) <= 0) {
        return true;
      }
    }
    return false;
  }

  @Override
  MapStatus create(BlockManagerId location, long[] lengths, long mapId, long checksumValue) {
    Class<?>[] parameters = {BlockManagerId.class, long[].class, long.class, long.class};
    Object[] arguments = {location, lengths, mapId, checksumValue};
    return (MapStatus)
        StatusFields.reflect(
            () ->
                HighlyCompressedMapStatus.class
                    .getMethod("apply", FIELDS.withChecksumValueIfAny(parameters))
                    .invoke(null, FIELDS.withChecksumValueIfAny(arguments)));
  }

  @Override
  long checksumValue(MapStatus status) {
    return FIELDS.checksumValue(status);
  }

  @Override
  MapStatus standIn(MapStatus damaged, int partitions) {
    // No block of this one is marked as empty, so every partition reads as the average.
    MapStatus standIn =
        create(damaged.location(), new long[] {1}, damaged.mapId(), checksumValue(damaged));
    // Bounded, so that a damaged average cannot make a partition's total overflow to 0.
    FIELDS.set(standIn, AVERAGE, Math.max(1, Math.min(average(damaged), Integer.MAX_VALUE)));
    return standIn;
  }

  /**
   * A container's count is serialized in 16 bits. With its sign bit set, a run container gives the
   * same bytes as before, and yet no look-up finds anything in it.
   */
  private static Container plausible(Container container) {
    int values = container.getCardinality();
    if (values < 1 || values > 1 << Character.SIZE) {
      throw new IllegalStateException("a container claims " + values + " values");
    }
    return container;
  }

  private static byte[] serialize(RoaringBitmap bitmap) {
    int length = bitmap.serializedSizeInBytes();
    if (length > MAX_BITMAP_BYTES) {
      throw new IllegalStateException("the bitmap claims " + length + " bytes");
    }
    byte[] roaring = new byte[length];
    bitmap.serialize(ByteBuffer.wrap(roaring).order(ByteOrder.LITTLE_ENDIAN));
    return roaring;
  }

  private byte[] details(MapStatus status) {
    // A sum, because a hash map's order changes when it is deserialized.
    long hugeBlocksSum = 0;
    scala.collection.Map<Object, Object> hugeBlocks = hugeBlocks(status);
    for (Iterator<Tuple2<Object, Object>> entries = hugeBlocks.iterator(); entries.hasNext(); ) {
      Object partition = entries.next()._1();
      // Looked up as Spark does, which fails where a damaged table still iterates.
      byte size = (Byte) hugeBlocks.apply(partition);
      hugeBlocksSum += Mix.bits((long) (Integer) partition << Byte.SIZE | (size & 0xFF));
    }
    return ByteBuffer.allocate(3 * Long.BYTES)
        .putLong(checksumValue(status))
        .putLong(average(status))
        .putLong(hugeBlocksSum)
        .array();
  }

  private static RoaringBitmap emptyBlocks(MapStatus status) {
    return (RoaringBitmap) FIELDS.get(status, EMPTY_BLOCKS);
  }

  private static long average(MapStatus status) {
    return (Long) FIELDS.get(status, AVERAGE);
  }

  @SuppressWarnings("unchecked")
  private static scala.collection.Map<Object, Object> hugeBlocks(MapStatus status) {
    return (scala.collection.Map<Object, Object>) FIELDS.get(status, HUGE_BLOCKS);
  }

  /** Apart from the layout, so that looking for the fields doesn't initialize it. */
  static final class Fields {
    private Fields() {}

    static StatusFields find() {
      Map<String, Class<?>> known = new HashMap<>();
      known.put("loc", BlockManagerId.class);
      known.put("numNonEmptyBlocks", int.class);
      known.put(EMPTY_BLOCKS, RoaringBitmap.class);
      known.put(AVERAGE, long.class);
      known.put(HUGE_BLOCKS, scala.collection.Map.class);
      known.put("_mapTaskId", long.class);
      return new StatusFields(HighlyCompressedMapStatus.class, known);
    }
  }
}
