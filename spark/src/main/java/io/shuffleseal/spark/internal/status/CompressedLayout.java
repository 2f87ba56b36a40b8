package io.shuffleseal.spark.internal.status;

import io.shuffleseal.StatusView;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.scheduler.CompressedMapStatus;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.storage.BlockManagerId;

/** {@code CompressedMapStatus}: one byte for each partition, and the stamp after the last. */
final class CompressedLayout extends StatusLayout {
  private static final String SIZES = "compressedSizes";
  private static final StatusFields FIELDS = Fields.find();
  private static final MethodHandle GET_SIZES = FIELDS.getter(SIZES);

  static final CompressedLayout INSTANCE = new CompressedLayout();

  private CompressedLayout() {}

  static byte[] sizes(CompressedMapStatus status) {
    try {
      return (byte[]) GET_SIZES.invokeExact(status);
    } catch (Throwable e) {
      throw new IllegalStateException("could not read " + SIZES, e);
    }
  }

  @Override
  Snapshot read(MapStatus status, int partitions) {
    byte[] sizes = Arrays.copyOf(sizes((CompressedMapStatus) status), partitions);
    byte[] details = ByteBuffer.allocate(Long.BYTES).putLong(checksumValue(status)).array();
    return new Snapshot(status.mapId(), stampOf(status, partitions), details) {
      @Override
      StatusView viewWith(int shuffleId, int mapIndex, byte[] extra) {
        return StatusView.ofCompressedSizes(shuffleId, mapIndex, mapId, sizes, extra);
      }

      @Override
      void tallyEmptyBlocks(int tag, EmptyBlockTally tally) {
        tally.addCompressedSizes(sizes, tag);
      }
    };
  }

  @Override
  byte[] stampOf(MapStatus status, int partitions) {
    byte[] stored = sizes((CompressedMapStatus) status);
    return Arrays.copyOfRange(stored, partitions, stored.length);
  }

  @Override
  void attach(MapStatus status, int partitions, byte[] stamp) {
    byte[] stored = Arrays.copyOf(sizes((CompressedMapStatus) status), partitions + stamp.length);
    System.arraycopy(stamp, 0, stored, partitions, stamp.length);
    FIELDS.set(status, SIZES, stored);
  }

  @Override
  boolean hidesBlocks(MapStatus status, long[] lengths) {
    return false;
  }

  @Override
  MapStatus create(BlockManagerId location, long[] lengths, long mapId, long checksumValue) {
    return construct(location, lengths, mapId, checksumValue);
  }

  @Override
  long checksumValue(MapStatus status) {
    return FIELDS.checksumValue(status);
  }

  @Override
  MapStatus twin(
      MapStatus other, int partitions, BlockManagerId location, long mapId, long checksumValue) {
    byte[] sizes = Arrays.copyOf(sizes((CompressedMapStatus) other), partitions);
    return construct(location, sizes, mapId, checksumValue);
  }

  @Override
  long[] marks(MapStatus status, int partitions) {
    byte[] sizes = sizes((CompressedMapStatus) status);
    long[] marks = new long[partitions];
    for (int partition = 0; partition < partitions; partition++) {
      marks[partition] = 1L + EmptyBlockTally.zeroMask(sizes[partition]);
    }
    return marks;
  }

  @Override
  boolean fits(MapStatus unstamped, int partitions) {
    byte[] sizes = sizes((CompressedMapStatus) unstamped);
    return sizes != null && sizes.length == partitions;
  }

  /** Spark has one constructor for lengths, and one for compressed sizes. */
  private static MapStatus construct(
      BlockManagerId location, Object sizes, long mapId, long checksumValue) {
    Class<?>[] parameters = {BlockManagerId.class, sizes.getClass(), long.class, long.class};
    Object[] arguments = {location, sizes, mapId, checksumValue};
    return StatusFields.reflect(
        () ->
            CompressedMapStatus.class
                .getConstructor(FIELDS.withChecksumValueIfAny(parameters))
                .newInstance(FIELDS.withChecksumValueIfAny(arguments)));
  }

  /** Apart from the layout, so that looking for the fields doesn't initialize it. */
  static final class Fields {
    private Fields() {}

    static StatusFields find() {
      Map<String, Class<?>> known = new HashMap<>();
      known.put("loc", BlockManagerId.class);
      known.put(SIZES, byte[].class);
      known.put("_mapTaskId", long.class);
      return new StatusFields(CompressedMapStatus.class, known);
    }
  }
}
