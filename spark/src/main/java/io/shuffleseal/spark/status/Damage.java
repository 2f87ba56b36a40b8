package io.shuffleseal.spark.status;

import io.shuffleseal.Verdict;
import org.apache.spark.scheduler.MapStatus;

/** A status that failed its check. */
public final class Damage {
  private final int mapIndex;
  private final MapStatus status;
  private final Verdict verdict;
  private final int[] partitions;

  Damage(int mapIndex, MapStatus status, Verdict verdict, int... partitions) {
    this.mapIndex = mapIndex;
    this.status = status;
    this.verdict = verdict;
    this.partitions = partitions;
  }

  public int mapIndex() {
    return mapIndex;
  }

  public MapStatus status() {
    return status;
  }

  public Verdict verdict() {
    return verdict;
  }

  /** The partitions that changed between empty and non-empty, or none if that is not known. */
  public int[] partitions() {
    return partitions.clone();
  }

  @Override
  public String toString() {
    return "map " + mapIndex + ": " + verdict.description();
  }
}
