package io.shuffleseal.spark.internal.rpc;

import org.apache.spark.storage.BlockManagerId;

/** The driver's answer to a {@link Report}. */
public final class Answer {
  /** False if the reader only met statuses that Spark was replacing. */
  public final boolean wasDamage;

  /** The driver has forgotten a map's output, so fetching the statuses again will not be enough. */
  public final boolean needsRerun;

  /** The incident, as the driver logged it. */
  public final String evidence;

  /** The output that a fetch failure names: the next three. Null if it is to name none. */
  public final BlockManagerId blamed;

  public final long mapId;
  public final int mapIndex;

  public Answer(boolean wasDamage, boolean needsRerun, String evidence) {
    this(wasDamage, needsRerun, evidence, null, -1, -1);
  }

  private Answer(
      boolean wasDamage,
      boolean needsRerun,
      String evidence,
      BlockManagerId blamed,
      long mapId,
      int mapIndex) {
    this.wasDamage = wasDamage;
    this.needsRerun = needsRerun;
    this.evidence = evidence;
    this.blamed = blamed;
    this.mapId = mapId;
    this.mapIndex = mapIndex;
  }

  public Answer blaming(BlockManagerId location, long id, int index) {
    return new Answer(wasDamage, needsRerun, evidence, location, id, index);
  }

  Object[] encode() {
    return new Object[] {wasDamage, needsRerun, evidence, blamed, mapId, mapIndex};
  }

  static Answer decode(Object[] fields) {
    return new Answer((Boolean) fields[0], (Boolean) fields[1], (String) fields[2])
        .blaming((BlockManagerId) fields[3], (Long) fields[4], (Integer) fields[5]);
  }
}
