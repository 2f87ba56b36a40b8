package io.shuffleseal.spark.internal.rpc;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcTimeout;
import scala.concurrent.duration.FiniteDuration;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/** The calling side of an {@link Endpoint}. */
final class Peer {
  private static final ClassTag<Object> ANY = ClassTag$.MODULE$.AnyRef();

  private final RpcEndpointRef ref;
  private final RpcTimeout timeout;

  Peer(RpcEndpointRef ref, Duration patience) {
    this.ref = ref;
    this.timeout =
        new RpcTimeout(
            new FiniteDuration(patience.toMillis(), TimeUnit.MILLISECONDS), "shuffle-seal");
  }

  /** Like all Scala code, may throw checked exceptions that it does not declare. */
  Object ask(Object... message) {
    return ref.askSync(message, timeout, ANY);
  }

  void askWithoutWaiting(Object... message) {
    ref.ask(message, timeout, ANY);
  }
}
