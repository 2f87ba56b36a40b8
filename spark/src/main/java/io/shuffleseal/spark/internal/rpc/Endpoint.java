package io.shuffleseal.spark.internal.rpc;

import java.util.concurrent.CompletableFuture;
import org.apache.spark.rpc.RpcAddress;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import scala.PartialFunction;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/**
 * An endpoint on Spark's own RPC, with its authentication and encryption. The plugin API's channel
 * will not do: it only leads to the driver, and has to answer on the one thread that all plugins
 * share.
 */
public final class Endpoint implements RpcEndpoint {
  public interface Handler {
    CompletableFuture<?> answer(Object[] message, RpcAddress sender);
  }

  private final RpcEnv rpcEnv;
  private final Handler handler;

  private Endpoint(RpcEnv rpcEnv, Handler handler) {
    this.rpcEnv = rpcEnv;
    this.handler = handler;
  }

  public static RpcEndpointRef serve(RpcEnv rpcEnv, String name, Handler handler) {
    return rpcEnv.setupEndpoint(name, new Endpoint(rpcEnv, handler));
  }

  @Override
  public RpcEnv rpcEnv() {
    return rpcEnv;
  }

  @Override
  public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext caller) {
    return new AbstractPartialFunction<Object, BoxedUnit>() {
      @Override
      public boolean isDefinedAt(Object message) {
        return message instanceof Object[];
      }

      @Override
      @SuppressWarnings("FutureReturnValueIgnored") // The outcome goes to the caller.
      public BoxedUnit apply(Object message) {
        handler
            .answer((Object[]) message, caller.senderAddress())
            .whenComplete(
                (reply, failure) -> {
                  if (failure == null) {
                    caller.reply(reply);
                  } else {
                    caller.sendFailure(failure);
                  }
                });
        return BoxedUnit.UNIT;
      }
    };
  }
}
