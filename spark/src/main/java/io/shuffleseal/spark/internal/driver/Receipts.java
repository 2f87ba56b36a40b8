package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.status.Address;
import io.shuffleseal.spark.internal.status.Receipt;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.storage.BlockManagerId;

/** The receipts of one shuffle's statuses. The lock of the shuffle's record guards it. */
final class Receipts {
  /** One outlives its status's removal, since decommissioning can bring that back. */
  private final Receipt[] latest;

  private final BitSet inUse = new BitSet();
  private final Map<Long, Address> addresses = new HashMap<>();

  /** Made at the first move. Most shuffles never see one. */
  private Map<Long, Integer> mapIndexById;

  Receipts(int maps) {
    latest = new Receipt[maps];
  }

  /** One object for all the maps of an executor. */
  Address addressOf(BlockManagerId location) {
    return addresses.compute(
        Address.hashOf(location),
        (hash, known) -> known != null && known.isWhole() ? known : new Address(location));
  }

  void add(Receipt receipt) {
    latest[receipt.mapIndex] = receipt;
    inUse.set(receipt.mapIndex);
    if (mapIndexById != null) {
      mapIndexById.put(receipt.mapId, receipt.mapIndex);
    }
  }

  void retire(int mapIndex) {
    inUse.clear(mapIndex);
  }

  /** The receipt of the status that should be in a slot, or null if it should be empty. */
  Receipt inUse(int mapIndex) {
    return mapIndex >= 0 && inUse.get(mapIndex) ? latest[mapIndex] : null;
  }

  /** The latest receipt of some map, in use or not, if it has this id. Else null. */
  Receipt withMapId(long mapId) {
    if (mapIndexById == null) {
      mapIndexById = new HashMap<>();
      for (Receipt receipt : latest) {
        if (receipt != null) {
          mapIndexById.put(receipt.mapId, receipt.mapIndex);
        }
      }
    }
    Integer mapIndex = mapIndexById.get(mapId);
    return mapIndex != null && latest[mapIndex].mapId == mapId ? latest[mapIndex] : null;
  }

  int tag(int mapIndex) {
    return inUse.get(mapIndex) ? latest[mapIndex].tag() : 0;
  }

  int[] tags() {
    int[] tags = new int[latest.length];
    Arrays.setAll(tags, this::tag);
    return tags;
  }
}
