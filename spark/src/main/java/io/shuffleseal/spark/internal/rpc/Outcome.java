package io.shuffleseal.spark.internal.rpc;

/** The driver's answer to a {@link Report}. */
public final class Outcome {
  /** The driver has forgotten a map's output, so fetching the statuses again will not be enough. */
  public final boolean needsRerun;

  /** The incident, as the driver logged it. */
  public final String evidence;

  public Outcome(boolean needsRerun, String evidence) {
    this.needsRerun = needsRerun;
    this.evidence = evidence;
  }

  Object[] encode() {
    return new Object[] {needsRerun, evidence};
  }

  static Outcome decode(Object[] fields) {
    return new Outcome((Boolean) fields[0], (String) fields[1]);
  }
}
