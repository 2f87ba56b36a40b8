package io.shuffleseal.uniffle;

import io.shuffleseal.spark.internal.rpc.Endpoint;
import io.shuffleseal.spark.internal.rpc.Peer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.util.RpcUtils;
import org.apache.spark.util.Utils;

/**
 * An executor's line to {@link Epochs}. A healthy map calls once, and a healthy reader never, apart
 * from one call for each executor and epoch. Our own classes travel as bytes, since the class
 * loader of Spark's RPC may not see them.
 */
final class DriverLine {
  private static final String NAME = "shuffle-seal-uniffle";
  private static final String START_MAP = "start map";
  private static final String PLACEMENT = "placement";
  private static final String REPORT = "report";

  /** A call may wait for a retry, which the coordinator's own limits end much sooner. */
  private static final Duration PATIENCE = Duration.ofHours(2);

  private final Peer driver;
  private final Map<Integer, AtomicReference<Placement>> placements = new ConcurrentHashMap<>();

  DriverLine(SparkEnv env) {
    driver = new Peer(RpcUtils.makeDriverRef(NAME, env.conf(), env.rpcEnv()));
  }

  /** Starts the driver's end. */
  static void serve(SparkEnv env, Epochs epochs) {
    Endpoint.serve(env.rpcEnv(), NAME, (message, sender) -> dispatch(epochs, message));
  }

  private static CompletableFuture<?> dispatch(Epochs epochs, Object[] message) {
    switch ((String) message[0]) {
      case START_MAP:
        long[] map = (long[]) message[1];
        return epochs
            .startMap((int) map[0], (int) map[1], (int) map[2], map[3])
            .thenApply(label -> new long[] {label.epoch, label.blockTaskId});
      case PLACEMENT:
        return epochs
            .placement((Integer) message[1], (Integer) message[2])
            .thenApply(Utils::serialize);
      case REPORT:
        return epochs.report(decode(message[1], Trouble.class)).thenApply(Utils::serialize);
      default:
        throw new IllegalArgumentException(
            "unknown message '" + message[0] + "': is shuffle-seal the same release everywhere?");
    }
  }

  /** The epoch for a map that starts now, and its id. */
  Label startMap(int shuffleId, int partitions, TaskContext task) {
    long[] map = {shuffleId, partitions, task.stageId(), task.taskAttemptId()};
    long[] granted = (long[]) driver.askWithin(PATIENCE, START_MAP, map);
    return new Label((int) granted[0], granted[1]);
  }

  /** That of this epoch or a later one, if there is any, and else the newest. */
  Placement placement(int shuffleId, int epoch, TaskContext task) {
    AtomicReference<Placement> known =
        placements.computeIfAbsent(shuffleId, unused -> new AtomicReference<>());
    synchronized (known) {
      if (known.get() == null || known.get().epoch < epoch) {
        Object answer = driver.askWithin(PATIENCE, PLACEMENT, shuffleId, task.stageId());
        known.set(decode(answer, Placement.class));
      }
      return known.get();
    }
  }

  void forget(int shuffleId) {
    placements.remove(shuffleId);
  }

  /** Returns once any retry that the failure calls for is committed. */
  Outcome report(Trouble trouble) {
    return decode(driver.askWithin(PATIENCE, REPORT, Utils.serialize(trouble)), Outcome.class);
  }

  private static <T> T decode(Object bytes, Class<T> type) {
    return type.cast(Utils.<Object>deserialize((byte[]) bytes, type.getClassLoader()));
  }
}
