package io.shuffleseal.spark.internal.journal;

/** Whether an application is protected, and how. A field is null where it does not apply. */
public final class Coverage {
  public boolean isProtected;

  /** Why it is not protected. */
  public String reason;

  /** The plugin's. */
  public String version;

  public String algorithm;
  public String backend;
  public String recovery;
  public String audit;
  public String shuffleManager;

  /** "writer" or "driver". */
  public String stampedAt;
}
