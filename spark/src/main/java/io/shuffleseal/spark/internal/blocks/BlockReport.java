package io.shuffleseal.spark.internal.blocks;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.storage.BlockManagerId;

/** All the bad blocks that one task has met in a shuffle, on their way to the driver. */
public final class BlockReport implements Serializable {
  private static final long serialVersionUID = 1;

  final List<BadBlock> blocks;
  final int stageId;
  final int stageAttempt;

  /** How often the task has failed before. */
  final int taskAttempt;

  final String executorId;
  final String host;

  BlockReport(List<BadBlock> blocks, TaskContext task, BlockManagerId finder) {
    this.blocks = new ArrayList<>(blocks);
    stageId = task.stageId();
    stageAttempt = task.stageAttemptNumber();
    taskAttempt = task.attemptNumber();
    executorId = finder.executorId();
    host = finder.host();
  }

  public int shuffleId() {
    return blocks.get(0).shuffleId;
  }
}
