package io.shuffleseal.rig;

import io.shuffleseal.Verdict;
import io.shuffleseal.retry.Assignment;
import io.shuffleseal.retry.Coordinator;
import io.shuffleseal.retry.Decision;
import io.shuffleseal.retry.FailureReport;
import io.shuffleseal.retry.TaskState;
import io.shuffleseal.spark.MapStatusSealer;
import java.io.IOException;
import java.rmi.RemoteException;
import java.rmi.server.UnicastRemoteObject;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.TaskSetManager;

/**
 * The driver's side: it passes the tasks' calls to the coordinator, and takes the leader's steps.
 */
class Driver implements DriverApi, Coordinator.Host, AutoCloseable {
  private final MapOutputTrackerMaster tracker;
  private final TaskSchedulerImpl scheduler;
  private final List<String> servers;
  private final Duration timeout;
  private final Set<Safeguard> off;
  private final Map<Integer, MapStatusSealer> sealers = new ConcurrentHashMap<>();
  private final Coordinator coordinator;
  private final DriverApi stub;

  /**
   * A driver for the servers with these ids.
   *
   * @param timeout for one request to a server; keep it under the coordinator's lease
   */
  Driver(
      SparkContext spark,
      List<String> servers,
      Coordinator.Builder settings,
      Duration timeout,
      Set<Safeguard> off)
      throws RemoteException {
    this.tracker = (MapOutputTrackerMaster) spark.env().mapOutputTracker();
    this.scheduler = (TaskSchedulerImpl) spark.taskScheduler();
    this.servers = servers;
    this.timeout = timeout;
    this.off = off;
    // With a higher number than Spark's, Spark would fail the job before any task escalates.
    this.coordinator = settings.maxFailures(scheduler.maxTaskFailures()).build(this);
    this.stub = Rmi.export(DriverApi.class, this);
  }

  <K, V, C> Handle<K, V, C> register(int shuffleId, ShuffleDependency<K, V, C> dependency) {
    Handle<K, V, C> handle = new Handle<>(shuffleId, dependency, stub, timeout, off);
    sealers.put(shuffleId, handle.sealer());
    coordinator.register(shuffleId);
    return handle;
  }

  void remove(int shuffleId) {
    coordinator.remove(shuffleId);
    sealers.remove(shuffleId);
  }

  @Override
  public Assignment assignment(int shuffleId) {
    return coordinator.assignment(shuffleId);
  }

  @Override
  public Decision report(FailureReport report) {
    return coordinator.reportAndReassign(report, stateOf(report.task().taskAttemptId()));
  }

  private TaskState stateOf(long taskAttemptId) {
    synchronized (scheduler) {
      TaskSetManager stageAttempt = scheduler.taskIdToTaskSetManager().get(taskAttemptId);
      if (stageAttempt == null || stageAttempt.isZombie()) {
        return TaskState.FINISHED;
      }
      int index = stageAttempt.taskInfos().apply(taskAttemptId).index();
      return stageAttempt.successful()[index] ? TaskState.TWIN_SUCCEEDED : TaskState.LIVE;
    }
  }

  /** It spares what is current, so a late call, from an expired leader or an old task, is free. */
  @Override
  public void unregisterMapOutputs(int shuffleId, int epoch) {
    MapStatusSealer sealer = sealers.get(shuffleId);
    MapStatus[] statuses =
        tracker.shuffleStatuses().apply(shuffleId).withMapStatuses(MapStatus[]::clone);
    for (int map = 0; map < statuses.length; map++) {
      MapStatus status = statuses[map];
      if (status == null) {
        continue;
      }
      int stamped = sealer.epochOf(status).orElse(-1);
      if (stamped < epoch || sealer.withEpoch(stamped).verify(status, map) != Verdict.INTACT) {
        tracker.unregisterMapOutput(shuffleId, map, status.location());
      }
    }
    // Executors drop their copies too, in case only a copy was at fault.
    tracker.incrementEpoch();
  }

  @Override
  public List<String> assign(int shuffleId, int epoch, Set<String> excluded) {
    return servers.stream().filter(server -> !excluded.contains(server)).toList();
  }

  @Override
  public long advance(int shuffleId, int epoch, String server) throws IOException {
    return new ServerClient(server, shuffleId, timeout).advance(epoch);
  }

  @Override
  public void close() throws RemoteException {
    UnicastRemoteObject.unexportObject(this, true);
    coordinator.close();
  }
}
