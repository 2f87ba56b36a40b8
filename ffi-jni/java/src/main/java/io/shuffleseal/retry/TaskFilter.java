package io.shuffleseal.retry;

/**
 * The task attempts whose blocks a reader wants: those named by the current, non-empty map
 * statuses. Every other block is stale.
 */
public final class TaskFilter implements AutoCloseable {
  private final NativeHandle handle;

  /** A filter that keeps the blocks of these task attempts. */
  public TaskFilter(BlockLayout layout, long... taskAttemptIds) {
    long address = RetryNative.newFilter(layout.toNative(), taskAttemptIds);
    handle = new NativeHandle("filter", address, RetryNative::freeFilter);
  }

  /**
   * Moves the wanted block ids to the front, in order. No other thread may use the array meanwhile.
   *
   * @return their number
   */
  public int retainIds(long[] blockIds) {
    return handle.call(filter -> RetryNative.retainIds(filter, blockIds));
  }

  /**
   * Moves the wanted records of a Uniffle index file to the front, in order, and drops part of a
   * record at the end. No other thread may use the array meanwhile.
   *
   * @return their length in bytes
   */
  public int retainIndex(byte[] index) {
    return handle.call(filter -> RetryNative.retainIndex(filter, index));
  }

  /**
   * Checks that each wanted task has at least one of these blocks, and that its sequence numbers
   * for each partition run from 0 with no gap. Order and repeats don't matter. Pass the ids from
   * all servers of a partition together.
   *
   * <p>The loss of a task's last blocks leaves no gap: {@link #requireBlockCount} finds that.
   *
   * @throws StageRetryException {@code MISSING_BLOCKS}, naming the task
   */
  public void requireBlocks(long[] blockIds) {
    handle.run(filter -> RetryNative.requireBlocks(filter, blockIds));
  }

  /**
   * As {@link #requireBlocks}, and the wanted tasks must have {@code expected} distinct blocks in
   * all: the sum of what they wrote to the partitions being read.
   *
   * @throws StageRetryException {@code MISSING_BLOCKS}, also for too many, since the count then
   *     proves nothing
   */
  public void requireBlockCount(long[] blockIds, long expected) {
    handle.run(filter -> RetryNative.requireBlockCount(filter, blockIds, expected));
  }

  @Override
  public void close() {
    handle.close();
  }
}
