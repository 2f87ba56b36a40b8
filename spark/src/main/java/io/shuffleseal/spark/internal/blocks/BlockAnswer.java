package io.shuffleseal.spark.internal.blocks;

import io.shuffleseal.spark.internal.rules.Reply;
import java.io.Serializable;
import org.apache.spark.storage.BlockManagerId;

/** What the driver tells a task that has met bad blocks to do. */
public final class BlockAnswer implements Serializable {
  private static final long serialVersionUID = 1;

  final Reply reply;

  /** The incident, as the driver logged it. */
  final String evidence;

  /** The executor that a fetch failure is to blame for the first block, or null. */
  final BlockManagerId blamed;

  BlockAnswer(Reply reply, String evidence, BlockManagerId blamed) {
    this.reply = reply;
    this.evidence = evidence;
    this.blamed = blamed;
  }
}
