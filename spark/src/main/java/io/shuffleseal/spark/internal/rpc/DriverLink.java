package io.shuffleseal.spark.internal.rpc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.shuffleseal.spark.internal.blocks.BlockAnswer;
import io.shuffleseal.spark.internal.blocks.BlockReport;
import io.shuffleseal.spark.internal.blocks.ExecutorBlocks;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcAddress;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.util.RpcUtils;
import org.apache.spark.util.Utils;

/** An executor's line to the driver. */
public final class DriverLink implements ExecutorBlocks.Driver {
  private static final String NAME = "shuffle-seal-driver";
  private static final String GREET = "greet";
  private static final String FETCH = "fetch";
  private static final String REPORT = "report";
  private static final String BAD_BLOCKS = "bad blocks";
  private static final String CANCEL = "cancel";

  /** A report waits its turn behind the repair of the shuffle's statuses. */
  private static final Duration BLOCK_PATIENCE = Duration.ofMinutes(30);

  /** The driver's end. Called on an RPC thread, so it must not block. */
  public interface Driver {
    void greet(String executorId, ExecutorLink executor);

    /** Answers one of the requests for statuses that Spark's own tracker would send. */
    CompletableFuture<Delivery> fetch(Object request, RpcAddress sender);

    CompletableFuture<Answer> report(Report report);

    CompletableFuture<BlockAnswer> report(BlockReport report);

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
      case BAD_BLOCKS:
        return driver
            .report(DriverLink.<BlockReport>decode(message[1]))
            .thenApply(Utils::serialize);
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

  @Override
  public BlockAnswer report(BlockReport report) {
    return decode(driver.askWithin(BLOCK_PATIENCE, BAD_BLOCKS, Utils.serialize(report)));
  }

  @Override
  public void reportWithoutWaiting(BlockReport report) {
    driver.askWithoutWaiting(BAD_BLOCKS, Utils.serialize(report));
  }

  @SuppressWarnings("TypeParameterUnusedInFormals")
  private static <T> T decode(Object bytes) {
    return Utils.deserialize((byte[]) bytes, DriverLink.class.getClassLoader());
  }

  public void cancelStage(int stageId, String reason) {
    driver.ask(CANCEL, stageId, reason);
  }
}
