package io.shuffleseal.uniffle;

import io.shuffleseal.retry.FailureReport;
import java.io.Serializable;
import java.util.List;

/** A task's account of its failure. The driver finds out which servers are to blame. */
final class Trouble implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Its failed servers are those that have not taken a writer's blocks. */
  FailureReport report;

  /** The partitions that the task reads or writes. */
  int start;

  int end;
  String symptom;
  String host;
  String executorId;

  List<String> refusingServers() {
    return report.failedServers();
  }
}
