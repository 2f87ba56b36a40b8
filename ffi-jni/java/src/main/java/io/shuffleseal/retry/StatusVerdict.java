package io.shuffleseal.retry;

/** What the epoch in an undamaged map status means. */
public enum StatusVerdict {
  /** The map wrote to the current assignment. */
  CURRENT,
  /** A late success of an older attempt. That is routine, not damage: rerun only this map. */
  STALE;

  /**
   * Judges the epoch of a status, after its seal has been verified.
   *
   * @throws StageRetryException {@code FUTURE_EPOCH}, if the reader is the one out of date
   */
  public static StatusVerdict of(int statusEpoch, int currentEpoch) {
    RetryNative.require();
    return RetryNative.isStale(statusEpoch, currentEpoch) ? STALE : CURRENT;
  }
}
