package io.shuffleseal.spark.internal.rules;

/** What was done about one incident. The event log has the names, in lower case. */
public enum Cure {
  REFETCH("fetched the statuses again; no map was rerun"),
  RESTORE("restored the status from the driver's receipt; no map was rerun"),
  REBUILD("rebuilt the status from the map's output; no map was rerun"),
  UNMERGE("dropped the merged block, so that its maps' own blocks are read; no map was rerun"),
  RERUN("rerunning the map"),
  RECOMPUTE("computing the shuffle again, and all of the stage that reads it"),
  ROLLBACK("computing again all that was made from the earlier attempt"),
  TOLERATE("none is needed: the mix is harmless, since each row stays in its partition"),
  REASSIGN("placing the shuffle on other servers; no map is rerun"),
  NEW_EPOCH("computing the shuffle again, on newly assigned servers"),
  RETRY("reporting a fetch failure, so that Spark retries the stage"),
  FAIL("none; a job that reads this fails"),
  WARN("none, since recovery is 'warn'; the job's result may be wrong"),
  NONE("none was needed: the shuffle went before any task read this status");

  public final String description;

  Cure(String description) {
    this.description = description;
  }

  /** Whether the driver has to forget the damaged status's output, once a reader waits for it. */
  public boolean givesUpOutput() {
    return this == UNMERGE || this == RERUN || this == RETRY;
  }
}
