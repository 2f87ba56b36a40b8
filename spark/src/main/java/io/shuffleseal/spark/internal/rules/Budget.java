package io.shuffleseal.spark.internal.rules;

/** What the remedies for one outbreak of damage may still cost. The caller reads the clock. */
public final class Budget {
  /** A silent source leaves time for the next one, and for a second round. */
  private static final int WAITS = 4;

  private final long longestWait;
  private long bytes;
  private long nanos;

  public Budget(long bytes, long nanos) {
    this.bytes = bytes;
    this.nanos = nanos;
    this.longestWait = Math.max(1, nanos / WAITS);
  }

  public void spend(long spentBytes, long spentNanos) {
    bytes = Math.max(0, bytes - spentBytes);
    nanos = Math.max(0, nanos - spentNanos);
  }

  /** Whether a remedy that moves so many bytes may start. */
  public boolean allows(long neededBytes) {
    return nanos > 0 && bytes >= neededBytes;
  }

  public long bytes() {
    return bytes;
  }

  public long nanos() {
    return nanos;
  }

  /** How long to wait for one answer. */
  public long patienceNanos() {
    return Math.min(nanos, longestWait);
  }
}
