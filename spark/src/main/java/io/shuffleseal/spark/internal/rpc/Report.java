package io.shuffleseal.spark.internal.rpc;

import java.util.ArrayList;
import java.util.List;

/**
 * The damage that a reader found in its executor's copy of one shuffle's statuses. Its size does
 * not grow with their number: the driver may get one from every executor at once.
 */
public final class Report {
  public int shuffleId;

  /** The {@link Manifest#edition} that the copy was made from. */
  public long edition;

  public String executorId;
  public String host;

  /** The reader's, or null if it is no task. */
  public Integer stageId;

  /** The same copy passed an earlier check, so it was damaged on the executor. */
  public boolean passedBefore;

  /**
   * The first {@link Finding#DETAILED}. None if a broadcast of the statuses could not be read,
   * which is what happens when Spark replaces it.
   */
  public final List<Finding> findings = new ArrayList<>();

  /** How many more statuses were damaged. */
  public int unlisted;

  Object[] encode() {
    Object[] encoded = findings.stream().map(Finding::encode).toArray();
    return new Object[] {
      shuffleId, edition, executorId, host, stageId, passedBefore, encoded, unlisted
    };
  }

  static Report decode(Object[] fields) {
    Report report = new Report();
    report.shuffleId = (Integer) fields[0];
    report.edition = (Long) fields[1];
    report.executorId = (String) fields[2];
    report.host = (String) fields[3];
    report.stageId = (Integer) fields[4];
    report.passedBefore = (Boolean) fields[5];
    for (Object finding : (Object[]) fields[6]) {
      report.findings.add(Finding.decode((Object[]) finding));
    }
    report.unlisted = (Integer) fields[7];
    return report;
  }
}
