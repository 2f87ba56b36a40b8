package io.shuffleseal.spark.internal.rpc;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;

/** The driver's line to one executor. */
public final class ExecutorLink {
  private final Peer executor;

  ExecutorLink(RpcEndpointRef executor) {
    this.executor = new Peer(executor);
  }

  static RpcEndpointRef serve(RpcEnv rpcEnv, BiFunction<Integer, Long, byte[]> indexFiles) {
    return Endpoint.serve(
        rpcEnv,
        "shuffle-seal-executor",
        (message, sender) ->
            CompletableFuture.completedFuture(
                indexFiles.apply((Integer) message[0], (Long) message[1])));
  }

  /** The bytes of a map's index file; none if the executor has no such file. */
  public byte[] indexFile(int shuffleId, long mapId, Duration patience) {
    return (byte[]) executor.askWithin(patience, shuffleId, mapId);
  }
}
