package io.shuffleseal.spark.internal.ledger;

import io.shuffleseal.spark.internal.status.BlockRange;

/** What one reader got: {@code Read} in Rust. */
public final class ReadFact {
  public int shuffleId;
  public int stageId;
  public int stageAttempt;
  public int taskPartition;
  public long taskId;
  public int generation;
  public BlockRange range;

  /** If not, its task has ended without asking for all its rows, and the sums mean nothing. */
  public boolean isComplete;

  long rows;
  long digest;

  public long[] encode() {
    return new long[] {
      shuffleId,
      stageId,
      stageAttempt,
      taskPartition,
      taskId,
      generation,
      range.startMap,
      range.endMap,
      range.startPartition,
      range.endPartition,
      isComplete ? 1 : 0,
      rows,
      digest
    };
  }

  public static ReadFact decode(long[] fields) {
    ReadFact fact = new ReadFact();
    fact.shuffleId = (int) fields[0];
    fact.stageId = (int) fields[1];
    fact.stageAttempt = (int) fields[2];
    fact.taskPartition = (int) fields[3];
    fact.taskId = fields[4];
    fact.generation = (int) fields[5];
    fact.range = new BlockRange((int) fields[6], (int) fields[7], (int) fields[8], (int) fields[9]);
    fact.isComplete = fields[10] != 0;
    fact.rows = fields[11];
    fact.digest = fields[12];
    return fact;
  }
}
