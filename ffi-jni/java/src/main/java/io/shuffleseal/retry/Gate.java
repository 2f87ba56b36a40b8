package io.shuffleseal.retry;

/** A server's fence around one shuffle. It refuses every epoch until the first {@link #advance}. */
public final class Gate implements AutoCloseable {
  /** Removes the data of older epochs, usually with {@link Reaper#purge}. */
  @FunctionalInterface
  public interface Purge {
    /** Runs on the advancing thread. It must not advance the same gate. */
    void run() throws Exception;
  }

  private final NativeHandle handle;

  /** A gate with a random incarnation id. */
  public Gate(BlockLayout layout) {
    handle =
        new NativeHandle("gate", RetryNative.newGate(layout.toNative()), RetryNative::freeGate);
  }

  /**
   * Moves to {@code epoch}: shuts out older epochs, forgets their results, runs {@code purge}, and
   * only then admits the new epoch. A late or repeated call does nothing; the first always purges.
   *
   * @return the incarnation id, which goes into the assignment
   * @throws StageRetryException {@code CALLBACK_FAILED}; nothing is admitted until a repeat
   *     succeeds
   */
  public long advance(int epoch, Purge purge) {
    return handle.call(gate -> RetryNative.advance(gate, epoch, new Callbacks.OfPurge(purge)));
  }

  /**
   * Returns if a write of {@code epoch} may go ahead. It takes no lock, so a write admitted just
   * before an advance can land after the purge; readers drop it with a {@link TaskFilter}.
   *
   * @throws StageRetryException {@code STALE_EPOCH} or {@code FUTURE_EPOCH}
   */
  public void admitWrite(int epoch) {
    handle.run(gate -> RetryNative.admitWrite(gate, epoch));
  }

  /**
   * Records the blocks that a map has finished writing: all of them, or none.
   *
   * @throws StageRetryException as {@link #getResult}
   */
  public void addResult(int epoch, long incarnation, long... blockIds) {
    handle.run(gate -> RetryNative.addResult(gate, epoch, incarnation, blockIds));
  }

  /**
   * The recorded blocks of partitions {@code start} up to but not including {@code end}, as a
   * {@link BlockIdBitmap}.
   *
   * @throws StageRetryException {@code RESTARTED} if the assignment's {@code incarnation} is not
   *     this gate's, or else {@code STALE_EPOCH} or {@code FUTURE_EPOCH}
   */
  public byte[] getResult(int epoch, long incarnation, int start, int end) {
    return handle.call(gate -> RetryNative.getResult(gate, epoch, incarnation, start, end));
  }

  @Override
  public void close() {
    handle.close();
  }
}
