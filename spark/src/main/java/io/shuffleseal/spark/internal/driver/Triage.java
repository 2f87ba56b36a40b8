package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.rpc.Answer;
import io.shuffleseal.spark.internal.rpc.Finding;
import io.shuffleseal.spark.internal.rpc.Manifest;
import io.shuffleseal.spark.internal.rpc.Report;
import io.shuffleseal.spark.internal.rules.Origin;
import io.shuffleseal.spark.internal.rules.Origin.Served;
import io.shuffleseal.spark.internal.rules.Rules;
import io.shuffleseal.spark.internal.status.ReadCheck;
import io.shuffleseal.spark.internal.status.Receipt;
import org.apache.spark.MapOutputTracker;
import org.apache.spark.scheduler.MapStatus;

/** Works out whether the damage of one report is the driver's own, or only in a copy. */
final class Triage {
  private final DriverGuard driver;
  private final GuardedShuffle shuffle;
  private final Report report;
  private boolean wasDamage;

  /** The output that a fetch failure is to name, or null. */
  private Receipt blamed;

  Triage(DriverGuard driver, GuardedShuffle shuffle, Report report) {
    this.driver = driver;
    this.shuffle = shuffle;
    this.report = report;
  }

  /** Opens cases for the driver's own damage, and records the incidents of a copy's. */
  void locate(IncidentLog log) {
    boolean isLocal = report.edition == Manifest.LOCAL;
    boolean isNews = !shuffle.editions.isSpoiled(report.edition);
    if (isLocal || (isNews && !report.passedBefore)) {
      shuffle.examine();
    }
    boolean hasOwnDamage = shuffle.record.locked(this::noteOwnDamage);
    // Local mode has no copies, and Spark destroys a broadcast whenever an output is lost.
    boolean isOfCopy = !isLocal && !report.findings.isEmpty();
    wasDamage = hasOwnDamage || isOfCopy;
    if (isOfCopy) {
      Origin origin =
          Rules.originOf(
              report.passedBefore, shuffle.editions.isSpoiled(report.edition), this::served);
      if (origin != Origin.KNOWN) {
        log.addCopy(origin, driver.rules.cureOfCopy());
      }
      if (origin != Origin.KNOWN && origin != Origin.EXECUTOR_CACHE) {
        dropServedBytes(origin.spoilsServedBytes());
      }
    } else if (!isLocal && isNews && served() != Served.GONE) {
      dropServedBytes(true);
    }
  }

  Answer answer(boolean needsRerun, String evidence) {
    Answer answer = new Answer(wasDamage, needsRerun, evidence);
    return blamed == null
        ? answer
        : answer.blaming(blamed.address().location(), blamed.mapId, blamed.mapIndex);
  }

  private boolean noteOwnDamage() {
    Finding first = report.findings.isEmpty() ? null : report.findings.get(0);
    if (first != null && !first.isMerge) {
      Case own = shuffle.maps.caseOf(first.index);
      Receipt receipt = shuffle.maps.receipt(first.index);
      boolean isMisplaced = first.isMisplaced || (own != null && own.damage.isMisplaced);
      if (receipt != null
          && driver.rules.blamesWriter(isMisplaced || !receipt.address().isWhole())) {
        blamed = receipt;
      }
    }
    boolean hasOwnDamage = shuffle.maps.hasCases() || shuffle.merges.hasDamage();
    if (hasOwnDamage) {
      shuffle.editions.spoil();
    }
    return hasOwnDamage;
  }

  private Served served() {
    boolean[] isBroadcast = {false};
    byte[] bytes =
        shuffle.record.reading(
            live -> {
              isBroadcast[0] = shuffle.record.hasCachedSerializedBroadcast();
              return shuffle.record.serializedStatuses();
            });
    Manifest manifest = bytes == null ? null : shuffle.deliver(bytes).manifest;
    if (manifest == null || manifest.edition > report.edition) {
      return Served.GONE;
    }
    if (Manifest.checksum(bytes) != manifest.checksums[0]) {
      return Served.DAMAGED;
    }
    if (isBroadcast[0]) {
      return Served.BROADCAST;
    }
    try {
      MapStatus[] decoded = MapOutputTracker.deserializeOutputStatuses(bytes, driver.env.conf());
      ReadCheck copy = new ReadCheck(shuffle.check, decoded);
      boolean isIntact = copy.digest() == manifest.digest && copy.verifyAll().isEmpty();
      return isIntact ? Served.INTACT : Served.DAMAGED;
    } catch (Exception | AssertionError undecodable) {
      return Served.DAMAGED;
    }
  }

  /** An executor that is still reading a dropped broadcast asks again, at no cost to its stage. */
  private void dropServedBytes(boolean areSpoiled) {
    shuffle.record.edit(
        () -> {
          if (areSpoiled) {
            shuffle.editions.spoil();
          }
          if (driver.rules.replacesCopies()) {
            shuffle.record.invalidateSerializedMapOutputStatusCache();
            shuffle.record.invalidateSerializedMergeOutputStatusCache();
          }
        });
  }
}
