package io.shuffleseal.uniffle;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.shuffleseal.retry.FailureReport;
import io.shuffleseal.retry.FailureReport.Kind;
import io.shuffleseal.retry.Proposal;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.uniffle.common.RemoteStorageInfo;
import org.apache.uniffle.common.ShuffleServerInfo;
import org.junit.jupiter.api.Test;

class DiagnosisTest {
  /** Partitions 0 and 1 are on a, b and c. Partition 2 is on b, c and d. */
  private static final Proposal PROPOSAL = Placement.proposalOf(7, partitions("abc", "abc", "bcd"));

  private static final Placement PLACEMENT =
      new Placement(0, PROPOSAL, DiagnosisTest::server, RemoteStorageInfo.EMPTY_REMOTE_STORAGE);

  @Test
  void placementGivesBackWhatUniffleChose() {
    assertEquals(2, PROPOSAL.ranges().size());
    assertEquals(7, PLACEMENT.uniffleId());
    assertEquals(partitions("abc", "abc", "bcd"), PLACEMENT.byPartition());
    assertEquals(ids("abc"), PLACEMENT.serverIds(1, 2));
  }

  @Test
  void failureAmongServersThatAnswerIsOnlyCounted() {
    FailureReport report = diagnose(0, 3, "a", "", "");
    assertEquals(Kind.WRITE, report.kind());
    assertEquals(emptyList(), report.failedServers());
  }

  @Test
  void silentReplicaIsBlamedButTheQuorumHolds() {
    FailureReport report = diagnose(0, 3, "", "ad", "");
    assertEquals(Kind.WRITE, report.kind());
    assertEquals(Arrays.asList("a", "d"), report.failedServers());
  }

  @Test
  void onlyTheTasksOwnPartitionsCanLoseTheirQuorum() {
    assertEquals(Kind.LOST, diagnose(1, 3, "", "ab", "").kind());
    assertEquals(Kind.WRITE, diagnose(2, 3, "", "ab", "").kind());
  }

  @Test
  void serverThatRefusesInTwoEpochsIsBlamed() {
    assertEquals(singletonList("b"), diagnose(0, 3, "ab", "", "bc").failedServers());
  }

  private static FailureReport diagnose(
      int start, int end, String refusing, String silent, String refusedEarlier) {
    Trouble trouble = new Trouble();
    trouble.report =
        new FailureReport(0, 0, Kind.WRITE, new FailureReport.Task(0, 0, 0, 0), ids(refusing));
    trouble.start = start;
    trouble.end = end;
    return Diagnosis.of(trouble, PLACEMENT, ids(silent), 2, ids(refusedEarlier));
  }

  private static Set<String> ids(String letters) {
    Set<String> ids = new TreeSet<>();
    letters.chars().forEach(letter -> ids.add(String.valueOf((char) letter)));
    return ids;
  }

  private static Map<Integer, List<ShuffleServerInfo>> partitions(String... replicas) {
    Map<Integer, List<ShuffleServerInfo>> partitions = new HashMap<>();
    for (String letters : replicas) {
      partitions.put(
          partitions.size(), ids(letters).stream().map(DiagnosisTest::server).collect(toList()));
    }
    return partitions;
  }

  private static ShuffleServerInfo server(String id) {
    return new ShuffleServerInfo(id, id, 1);
  }
}
