package io.shuffleseal.spark.internal.rpc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.util.RpcUtils;

/** An executor's line to the driver. */
public final class DriverLink {
  private static final String NAME = "shuffle-seal-driver";
  private static final String GREET = "greet";
  private static final String REPORT = "report";
  private static final String CANCEL = "cancel";

  /** A rebuild through a shuffle service has to move the whole output of each damaged map. */
  private static final Duration PATIENCE = Duration.ofMinutes(30);

  /** The driver's end. Called on an RPC thread, so it must not block. */
  public interface Driver {
    void greet(String executorId, ExecutorLink executor);

    CompletableFuture<Outcome> report(Report report);

    void cancelStage(int stageId, String reason);
  }

  private final Peer driver;

  private DriverLink(RpcEndpointRef driver) {
    this.driver = new Peer(driver, PATIENCE);
  }

  /** Starts the driver's end. */
  public static DriverLink serve(RpcEnv rpcEnv, Driver driver) {
    return new DriverLink(Endpoint.serve(rpcEnv, NAME, message -> dispatch(driver, message)));
  }

  public static DriverLink connect(SparkEnv env) {
    return new DriverLink(RpcUtils.makeDriverRef(NAME, env.conf(), env.rpcEnv()));
  }

  private static CompletableFuture<?> dispatch(Driver driver, Object[] message) {
    switch ((String) message[0]) {
      case GREET:
        driver.greet((String) message[1], new ExecutorLink((RpcEndpointRef) message[2]));
        return completedFuture(true);
      case REPORT:
        return driver.report(Report.decode((Object[]) message[1])).thenApply(Outcome::encode);
      case CANCEL:
        driver.cancelStage((Integer) message[1], (String) message[2]);
        return completedFuture(true);
      default:
        throw new IllegalArgumentException(
            "unknown message '" + message[0] + "': is shuffle-seal the same release everywhere?");
    }
  }

  /** Says that this executor runs the plugin, and offers its index files by shuffle and map id. */
  public void greet(SparkEnv env, BiFunction<Integer, Long, byte[]> indexFiles) {
    driver.ask(GREET, env.executorId(), ExecutorLink.serve(env.rpcEnv(), indexFiles));
  }

  /** Returns once the driver has done its part of the recovery. */
  public Outcome report(Report report) {
    return Outcome.decode((Object[]) driver.ask(REPORT, report.encode()));
  }

  public void reportWithoutWaiting(Report report) {
    driver.askWithoutWaiting(REPORT, report.encode());
  }

  public void cancelStage(int stageId, String reason) {
    driver.ask(CANCEL, stageId, reason);
  }
}
