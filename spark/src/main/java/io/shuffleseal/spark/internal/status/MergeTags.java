package io.shuffleseal.spark.internal.status;

import java.util.Arrays;
import java.util.zip.CRC32;
import org.apache.spark.scheduler.MergeStatus;
import org.roaringbitmap.ContainerPointer;
import org.roaringbitmap.RoaringBitmap;

/**
 * As {@link Tags}, for the merge statuses of push-based shuffle. They have no room for a stamp, so
 * a tag covers all their fields.
 */
public final class MergeTags {
  /** Even, so it is neither a readable status's tag nor an empty slot's. */
  private static final int UNREADABLE = 2;

  private MergeTags() {}

  public static int of(MergeStatus status, int partition) {
    if (status == null) {
      return 0;
    }
    try {
      ContainerPointer next = status.tracker().getContainerPointer();
      for (; next.getContainer() != null; next.advance()) {
        Bitmaps.plausible(next.getContainer());
      }
      CRC32 maps = new CRC32();
      maps.update(Bitmaps.serialize(status.tracker()));
      long fields = maps.getValue() << Integer.SIZE ^ status.shuffleMergeId();
      long location = Address.hashOf(status.location());
      return Tags.of(partition, Mix.bits(fields) + status.totalSize(), location);
    } catch (RuntimeException unreadable) {
      return UNREADABLE;
    }
  }

  public static int[] of(MergeStatus[] statuses) {
    int[] tags = new int[statuses.length];
    Arrays.setAll(tags, partition -> of(statuses[partition], partition));
    return tags;
  }

  /** Holds a damaged status's slot. It has merged nothing, and its tag is not the slot's. */
  public static MergeStatus standIn() {
    return new MergeStatus(Address.NOWHERE, 0, new RoaringBitmap(), 0);
  }
}
