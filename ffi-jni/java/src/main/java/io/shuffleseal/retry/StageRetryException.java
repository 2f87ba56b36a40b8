package io.shuffleseal.retry;

/** A failure of stage retry. The message names the cause, and {@link #kind} says what to do. */
public final class StageRetryException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** What went wrong. Later releases may add kinds. */
  public enum Kind {
    /** A bitmap, an index record or a tombstone is damaged. */
    MALFORMED,
    /** A bitmap holds more block ids than the caller allows. */
    TOO_LARGE,
    /** A value does not fit its field of a block id. */
    ID_OVERFLOW,
    /** The shuffle was never registered, or has been removed. */
    UNKNOWN_SHUFFLE,
    /** The epoch is over: the caller belongs to an attempt that has been replaced. */
    STALE_EPOCH,
    /** The epoch has not begun here. */
    FUTURE_EPOCH,
    /** The server has restarted since it was assigned, and has forgotten its results. */
    RESTARTED,
    /** A map whose status says non-empty has lost some or all of its blocks. */
    MISSING_BLOCKS,
    /** The shuffle cannot go on: no server is left, or the retries are used up. */
    ABORTED,
    /** Another thread's retry did not finish in time. */
    TIMED_OUT,
    /** A callback threw the exception that is this one's cause. */
    CALLBACK_FAILED,
    /** A path leads outside the reaper's root, or to the root or its trash. */
    OUTSIDE_ROOT,
    /** The operating system refused an operation. */
    IO
  }

  private final Kind kind;

  StageRetryException(Kind kind, String message, Throwable cause) {
    super(message, cause);
    this.kind = kind;
  }

  /** What went wrong. */
  public Kind kind() {
    return kind;
  }
}
