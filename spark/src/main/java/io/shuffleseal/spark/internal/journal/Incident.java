package io.shuffleseal.spark.internal.journal;

/** One piece of damage, and what was done about it. A field is null where it is not known. */
public final class Incident {
  /** "map status", "merge status", "block", "rows" or "shuffle server". */
  public String subject;

  public int shuffleId;

  /** Null for all maps, for a merge status, and in a summary. */
  public Integer mapIndex;

  public Long mapId;

  /** Only a merge status and a block have one. */
  public Integer partition;

  /** Above 1 in a summary of further statuses, which were damaged together and cured alike. */
  public int statuses = 1;

  /** Where the map's output is. */
  public String outputHost;

  public String outputExecutor;

  /** Of a bad block: its path if it was read from this host's disk, and else its name. */
  public String file;

  /** Who found the damage. Null for the driver's own check. */
  public String finderHost;

  public String finderExecutor;

  /** The reading stage. Null if the driver found the damage before any reader. */
  public Integer stageId;

  /** Free text for people, as are the symptom, the remark and the cure's description. */
  public String place;

  public String symptom;
  public String remark;

  /** At most the first 20. */
  public int[] affectedPartitions;

  public Integer affectedCount;

  /** The name of a {@code Cure}, in lower case. */
  public String cure;

  public String cureDescription;

  /** The time taken. */
  public long millis;
}
