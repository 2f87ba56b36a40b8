package io.shuffleseal.spark.internal.executor;

/** The blocks that one reader asks for. Ends are excluded, and may lie past the last map. */
public final class BlockRange {
  final int startMap;
  final int endMap;
  final int startPartition;
  final int endPartition;

  public BlockRange(int startMap, int endMap, int startPartition, int endPartition) {
    this.startMap = startMap;
    this.endMap = endMap;
    this.startPartition = startPartition;
    this.endPartition = endPartition;
  }
}
