package io.shuffleseal.spark.internal.rpc;

import static java.util.stream.Collectors.toList;

import java.util.Arrays;
import java.util.List;

/** The damage that an executor found in its copy of one shuffle's statuses. */
public final class Report {
  public final int shuffleId;
  public final String executorId;
  public final String host;

  /** The same copy passed an earlier check, so it was damaged on the executor. */
  public final boolean arrivedIntact;

  /** None if a broadcast of the statuses could not be read, which may or may not be damage. */
  public final List<Finding> findings;

  public Report(
      int shuffleId,
      String executorId,
      String host,
      boolean arrivedIntact,
      List<Finding> findings) {
    this.shuffleId = shuffleId;
    this.executorId = executorId;
    this.host = host;
    this.arrivedIntact = arrivedIntact;
    this.findings = findings;
  }

  Object[] encode() {
    Object[] encoded = findings.stream().map(Finding::encode).toArray();
    return new Object[] {shuffleId, executorId, host, arrivedIntact, encoded};
  }

  static Report decode(Object[] fields) {
    List<Finding> findings =
        Arrays.stream((Object[]) fields[4])
            .map(finding -> Finding.decode((Object[]) finding))
            .collect(toList());
    return new Report(
        (Integer) fields[0], (String) fields[1], (String) fields[2], (Boolean) fields[3], findings);
  }
}
