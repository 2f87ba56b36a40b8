package io.shuffleseal.spark.internal.rpc;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcTimeout;
import scala.concurrent.duration.FiniteDuration;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/**
 * The calling side of an {@link Endpoint}. Like all Scala code, it may throw checked exceptions
 * that it does not declare.
 */
public final class Peer {
  private static final ClassTag<Object> ANY = ClassTag$.MODULE$.AnyRef();

  private final RpcEndpointRef ref;

  public Peer(RpcEndpointRef ref) {
    this.ref = ref;
  }

  /** Waits as long as Spark does for its own requests. */
  Object ask(Object... message) {
    return ref.askSync(message, ANY);
  }

  public Object askWithin(Duration patience, Object... message) {
    FiniteDuration limit = new FiniteDuration(patience.toNanos(), TimeUnit.NANOSECONDS);
    return ref.askSync(message, new RpcTimeout(limit, "shuffle-seal"), ANY);
  }

  void askWithoutWaiting(Object... message) {
    ref.ask(message, ANY);
  }
}
