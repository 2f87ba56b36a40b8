package io.shuffleseal.spark.internal.rules;

/** What the next step for a status depends on, besides its {@link Progress} and the budget. */
public final class Situation {
  /** A reader has met the damage, and waits for the answer. */
  public boolean readerWaits;

  /** The incident gets a line of its own, which names the affected partitions if they are known. */
  public boolean wantsDetail;

  /** The executor that holds the output is alive, and runs the plugin. */
  public boolean hasExecutor;

  /** An external shuffle service holds the output. */
  public boolean hasService;

  /** The length of the map's index file. */
  public long indexBytes;
}
