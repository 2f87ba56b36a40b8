package io.shuffleseal.spark.internal.rpc;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;

/** The driver's line to one executor. */
public final class ExecutorLink {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final Peer executor;

  ExecutorLink(RpcEndpointRef executor) {
    this.executor = new Peer(executor, PATIENCE);
  }

  static RpcEndpointRef serve(RpcEnv rpcEnv, BiFunction<Integer, Long, byte[]> indexFiles) {
    return Endpoint.serve(
        rpcEnv,
        "shuffle-seal-executor",
        message ->
            CompletableFuture.completedFuture(
                indexFiles.apply((Integer) message[0], (Long) message[1])));
  }

  /** The bytes of a map's index file; none if the executor has no such file. */
  public byte[] indexFile(int shuffleId, long mapId) {
    return (byte[]) executor.ask(shuffleId, mapId);
  }
}
