package io.shuffleseal.spark.internal.status;

import io.shuffleseal.Verdict;
import org.apache.spark.scheduler.MapStatus;

/** A slot of the array of statuses that failed its check. */
public final class Damage {
  public final int mapIndex;

  /** Null if the slot has lost its status. */
  public final MapStatus status;

  public final String symptom;

  /** The stamp holds, but the status points elsewhere than the one that the driver registered. */
  public final boolean isMisplaced;

  private Damage(int mapIndex, MapStatus status, String symptom, boolean isMisplaced) {
    this.mapIndex = mapIndex;
    this.status = status;
    this.symptom = symptom;
    this.isMisplaced = isMisplaced;
  }

  Damage(int mapIndex, MapStatus status, Verdict verdict) {
    this(mapIndex, status, verdict.description(), false);
  }

  /** A slot whose {@link Tags tag} has changed. */
  public static Damage ofTag(int mapIndex, MapStatus status) {
    return status == null
        ? new Damage(mapIndex, null, "the status is missing from its slot", false)
        : new Damage(mapIndex, status, "its location or map id is not the registered one", true);
  }

  @Override
  public String toString() {
    return "map " + mapIndex + ": " + symptom;
  }
}
