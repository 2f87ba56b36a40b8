package io.shuffleseal.spark.internal.status;

import io.shuffleseal.Verdict;
import org.apache.spark.scheduler.MapStatus;

/** A status that failed its check. */
public final class Damage {
  private final int mapIndex;
  private final MapStatus status;
  private final Verdict verdict;

  Damage(int mapIndex, MapStatus status, Verdict verdict) {
    this.mapIndex = mapIndex;
    this.status = status;
    this.verdict = verdict;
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

  @Override
  public String toString() {
    return "map " + mapIndex + ": " + verdict.description();
  }
}
