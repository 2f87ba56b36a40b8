package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.hooks.HookedShuffleStatus;
import io.shuffleseal.spark.internal.status.Damage;
import io.shuffleseal.spark.internal.status.Receipt;
import io.shuffleseal.spark.internal.status.ShuffleCheck;
import io.shuffleseal.spark.internal.status.Tags;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.storage.BlockManagerId;

/**
 * The driver's array of one shuffle's map statuses, beside what it should hold. A damaged status
 * gets a {@link Case}, and a stand-in takes its slot. Callers hold the record's write lock, or for
 * the methods that change nothing its read lock.
 */
final class MapSlots {
  private final HookedShuffleStatus record;
  private final ShuffleCheck check;
  private final boolean mayEdit;
  private final MapStatus[] live;
  private final Receipts receipts;
  private final Map<Integer, Case> open = new LinkedHashMap<>();

  /**
   * The stand-ins of statuses that were withdrawn for a rerun. That can happen just after the
   * scheduler has found the shuffle complete, and AQE would take the gap for a map without data.
   */
  private final Map<Integer, MapStatus> withdrawn = new HashMap<>();

  private List<Case> fresh = new ArrayList<>();

  MapSlots(HookedShuffleStatus record, ShuffleCheck check, boolean mayEdit) {
    this.record = record;
    this.check = check;
    this.mayEdit = mayEdit;
    this.live = record.mapStatuses();
    this.receipts = new Receipts(live.length);
  }

  int[] tags() {
    return receipts.tags();
  }

  /** Null if the map has no output. */
  Receipt receipt(int mapIndex) {
    return receipts.inUse(mapIndex);
  }

  /** Returns whether that closed a case. */
  boolean arrived(int mapIndex, MapStatus status) {
    receipts.add(check.receiptFor(status, mapIndex, receipts.addressOf(status.location())));
    withdrawn.remove(mapIndex);
    return open.remove(mapIndex) != null;
  }

  /** Returns whether that closed a case. */
  boolean removed(int mapIndex) {
    receipts.retire(mapIndex);
    return open.remove(mapIndex) != null;
  }

  void moved(long mapId, BlockManagerId location) {
    Receipt receipt = receipts.withMapId(mapId);
    if (receipt != null) {
      receipt.moveTo(receipts.addressOf(location));
      if (live[receipt.mapIndex] != null) {
        receipts.add(receipt);
      }
    }
  }

  MapStatus[] shown() {
    if (withdrawn.isEmpty()) {
      return live;
    }
    MapStatus[] shown = live.clone();
    withdrawn.forEach((mapIndex, standIn) -> shown[mapIndex] = standIn);
    return shown;
  }

  /** The slots of the range that should have a status, and have none. */
  List<Damage> holes(int startMap, int endMap) {
    List<Damage> holes = new ArrayList<>();
    for (int mapIndex = startMap; mapIndex < endMap; mapIndex++) {
      if (live[mapIndex] == null && receipts.inUse(mapIndex) != null) {
        holes.add(Damage.ofTag(mapIndex, null));
      }
    }
    return holes;
  }

  /** Opens a case for each piece of damage that is new, and still there. Returns whether any is. */
  boolean open(List<Damage> found) {
    Tags now = new Tags();
    int before = open.size();
    for (Damage damage : found) {
      int mapIndex = damage.mapIndex;
      Receipt receipt = receipts.inUse(mapIndex);
      boolean hasMoved = damage.isMisplaced && now.of(damage.status, mapIndex) == tagOf(receipt);
      if (receipt == null || live[mapIndex] != damage.status || hasMoved) {
        continue;
      }
      boolean isNew = !open.containsKey(mapIndex);
      if (isNew) {
        Case opened = new Case(damage, receipt);
        open.put(mapIndex, opened);
        fresh.add(opened);
      }
      if (mayEdit && (isNew || damage.status == null)) {
        live[mapIndex] = receipt.standIn(damage.status);
        record.invalidateSerializedMapOutputStatusCache();
      }
    }
    return open.size() > before;
  }

  private static int tagOf(Receipt receipt) {
    return receipt == null ? 0 : receipt.tag();
  }

  /** The cases that have been opened since the last call. */
  List<Case> takeFresh() {
    List<Case> taken = fresh;
    fresh = new ArrayList<>();
    return taken;
  }

  boolean awaitsRerun() {
    return !withdrawn.isEmpty();
  }

  boolean awaitsRerun(int mapIndex) {
    return withdrawn.containsKey(mapIndex);
  }

  boolean hasCases() {
    return !open.isEmpty();
  }

  /** Null if the map has none. */
  Case caseOf(int mapIndex) {
    return open.get(mapIndex);
  }

  /** Puts a case's intact status into its slot, unless Spark has closed the case. */
  boolean replace(Case healed) {
    int mapIndex = healed.damage.mapIndex;
    if (!open.remove(mapIndex, healed)) {
      return false;
    }
    // Decommissioning may have moved the output in the meantime.
    healed.intact.updateLocation(healed.receipt.address().location());
    live[mapIndex] = healed.intact;
    record.invalidateSerializedMapOutputStatusCache();
    return true;
  }

  /** Has Spark forget each output whose cure says so. Returns whether there was any. */
  boolean withdraw() {
    int before = open.size();
    for (Case each : new ArrayList<>(open.values())) {
      if (each.cure != null && each.cure.givesUpOutput()) {
        withdraw(each.damage.mapIndex);
      }
    }
    return open.size() < before;
  }

  /** Has Spark forget a map's output, if it has one. */
  void withdraw(int mapIndex) {
    Receipt receipt = receipts.inUse(mapIndex);
    if (receipt == null) {
      return;
    }
    MapStatus[] deleted = record.mapStatusesDeleted();
    MapStatus tombstone = receipt.tombstone(deleted[mapIndex]);
    MapStatus standIn = receipt.standIn(live[mapIndex]);
    live[mapIndex] = standIn;
    record.removeMapOutput(mapIndex, standIn.location());
    deleted[mapIndex] = tombstone;
    withdrawn.put(mapIndex, standIn);
  }
}
