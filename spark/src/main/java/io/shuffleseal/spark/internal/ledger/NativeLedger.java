package io.shuffleseal.spark.internal.ledger;

import io.shuffleseal.internal.NativeLibrary;

/** One shuffle's {@code Ledger} in Rust, which documents it. For one thread at a time. */
public final class NativeLedger {
  static {
    NativeLibrary.bind(NativeLedger.class, "ledger");
  }

  private long handle;

  public NativeLedger(int maps, int partitions) {
    handle = create(maps, partitions);
  }

  /** The fact is null if the map did not say what it wrote. */
  public void wrote(int mapIndex, MapFact fact, boolean isOurRerun) {
    long[] numbers = fact == null ? null : fact.numbers();
    wrote(handle(), mapIndex, numbers, fact != null && fact.isBatched, isOurRerun);
  }

  public int generation() {
    return generation(handle());
  }

  public void planned(int[] emptyPartitions) {
    planned(handle(), emptyPartitions);
  }

  public boolean hasBegun(int stageId, int attempt) {
    return hasBegun(handle(), stageId, attempt);
  }

  /** {@code writes} is a shuffle's id, or -1. */
  public void begin(int stageId, int attempt, int[] tasks, boolean areAllTasks, int writes) {
    begin(handle(), stageId, attempt, tasks, areAllTasks, writes);
  }

  /** Null if the reader's result can count. */
  public Discrepancy read(ReadFact fact) {
    int[] reader = {
      fact.stageId,
      fact.stageAttempt,
      fact.taskPartition,
      fact.generation,
      fact.range.startMap,
      fact.range.endMap,
      fact.range.startPartition,
      fact.range.endPartition
    };
    long[] found = read(handle(), reader, fact.rows, fact.digest);
    return found.length == 0 ? null : new Discrepancy(found);
  }

  public void discard(int stageId) {
    discard(handle(), stageId);
  }

  /** Null if there is no account to close. */
  public Standing close(int stageId, int attempt) {
    int standing = close(handle(), stageId, attempt);
    return standing < 0 ? null : Standing.values()[standing];
  }

  public void free() {
    free(handle());
    handle = 0;
  }

  private long handle() {
    if (handle == 0) {
      throw new IllegalStateException("the ledger is freed");
    }
    return handle;
  }

  private static native long create(int maps, int partitions);

  private static native void wrote(
      long ledger, int map, long[] numbers, boolean isBatched, boolean isOurRerun);

  private static native int generation(long ledger);

  private static native void planned(long ledger, int[] emptyPartitions);

  private static native boolean hasBegun(long ledger, int stage, int attempt);

  private static native void begin(
      long ledger, int stage, int attempt, int[] tasks, boolean areAllTasks, int writes);

  private static native long[] read(long ledger, int[] reader, long rows, long digest);

  private static native void discard(long ledger, int stage);

  private static native int close(long ledger, int stage, int attempt);

  private static native void free(long ledger);
}
