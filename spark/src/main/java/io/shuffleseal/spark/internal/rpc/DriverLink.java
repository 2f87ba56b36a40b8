package io.shuffleseal.spark.internal.rpc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.shuffleseal.spark.internal.ledger.MapFact;
import io.shuffleseal.spark.internal.ledger.ReadFact;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcAddress;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.util.RpcUtils;

/** An executor's line to the driver. */
public final class DriverLink {
  private static final String NAME = "shuffle-seal-driver";
  private static final String GREET = "greet";
  private static final String FETCH = "fetch";
  private static final String REPORT = "report";
  private static final String WROTE = "wrote";
  private static final String READ = "read";
  private static final String CANCEL = "cancel";

  /** The driver's end. Called on an RPC thread, so it must not block. */
  public interface Driver {
    void greet(String executorId, ExecutorLink executor);

    /** Answers one of the requests for statuses that Spark's own tracker would send. */
    CompletableFuture<Delivery> fetch(Object request, RpcAddress sender);

    CompletableFuture<Answer> report(Report report);

    void wrote(MapFact fact);

    CompletableFuture<Ruling> read(ReadFact fact);

    void cancelStage(int stageId, String reason);
  }

  private final Peer driver;

  private DriverLink(RpcEndpointRef driver) {
    this.driver = new Peer(driver);
  }

  /** Starts the driver's end. */
  public static DriverLink serve(RpcEnv rpcEnv, Driver driver) {
    return new DriverLink(
        Endpoint.serve(rpcEnv, NAME, (message, sender) -> dispatch(driver, message, sender)));
  }

  public static DriverLink connect(SparkEnv env) {
    return new DriverLink(RpcUtils.makeDriverRef(NAME, env.conf(), env.rpcEnv()));
  }

  private static CompletableFuture<?> dispatch(Driver driver, Object[] message, RpcAddress sender) {
    switch ((String) message[0]) {
      case GREET:
        driver.greet((String) message[1], new ExecutorLink((RpcEndpointRef) message[2]));
        return completedFuture(true);
      case FETCH:
        return driver.fetch(message[1], sender).thenApply(Delivery::encode);
      case REPORT:
        return driver.report(Report.decode((Object[]) message[1])).thenApply(Answer::encode);
      case WROTE:
        driver.wrote(MapFact.decode((long[]) message[1]));
        return completedFuture(true);
      case READ:
        return driver.read(ReadFact.decode((long[]) message[1])).thenApply(Ruling::encode);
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

  public Delivery fetch(Object request) {
    return Delivery.decode((Object[]) driver.ask(FETCH, request));
  }

  /** Returns once the driver has done its part of the recovery. */
  public Answer report(Report report, Duration patience) {
    return Answer.decode((Object[]) driver.askWithin(patience, REPORT, report.encode()));
  }

  public void reportWithoutWaiting(Report report) {
    driver.askWithoutWaiting(REPORT, report.encode());
  }

  /** Returns at once, with what waits until the fact has arrived. */
  public Runnable wrote(MapFact fact) {
    return driver.askAhead(WROTE, fact.encode());
  }

  public Ruling read(ReadFact fact) {
    return Ruling.decode((String[]) driver.ask(READ, fact.encode()));
  }

  public void cancelStage(int stageId, String reason) {
    driver.ask(CANCEL, stageId, reason);
  }
}
