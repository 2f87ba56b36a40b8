package io.shuffleseal.uniffle;

import io.shuffleseal.retry.FailureReport;
import io.shuffleseal.retry.FailureReport.Kind;
import java.util.Collection;
import java.util.Set;
import java.util.TreeSet;

/** Turns a task's trouble into the coordinator's report. It does no I/O. */
final class Diagnosis {
  private Diagnosis() {}

  /**
   * A stage retry reruns every map, and the fault may lie with the task's executor. So it starts at
   * once only if the driver too misses servers that the task needs. Else Spark first runs the task
   * again.
   *
   * <p>A server that answers but refuses blocks has usually restarted, and a new epoch cures that.
   * It is blamed only if it refused in the previous epoch too.
   *
   * @param silent the task's servers that do not answer the driver
   * @param quorum how many of a partition's servers the task needs
   */
  static FailureReport of(
      Trouble trouble,
      Placement placement,
      Set<String> silent,
      int quorum,
      Collection<String> refusedEarlier) {
    FailureReport told = trouble.report;
    Set<String> blamed = new TreeSet<>(trouble.refusingServers());
    blamed.retainAll(refusedEarlier);
    blamed.addAll(silent);
    boolean isLost = placement.lacksQuorum(trouble.start, trouble.end, silent, quorum);
    return new FailureReport(
        told.shuffleId(), told.epoch(), isLost ? Kind.LOST : told.kind(), told.task(), blamed);
  }
}
