package io.shuffleseal.uniffle.cluster.standin;

import io.grpc.BindableService;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.shuffleseal.spark.live.Await;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A gRPC service on loopback that can be paused and killed, as a process can. */
final class Listener {
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Server server;
  private State state = State.RUNNING;
  private long lastRunningNanos;

  private enum State {
    RUNNING,
    PAUSED,
    DEAD
  }

  Listener(int port, BindableService service) {
    try {
      server =
          NettyServerBuilder.forAddress(
                  new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
              .maxInboundMessageSize(Integer.MAX_VALUE)
              .executor(step -> threads.execute(() -> runUnlessPaused(step)))
              .addService(service)
              .build()
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void runUnlessPaused(Runnable step) {
    synchronized (this) {
      while (state == State.PAUSED) {
        try {
          wait();
        } catch (InterruptedException e) {
          Thread.currentThread().interrupt();
          return;
        }
      }
    }
    step.run();
  }

  void pause() {
    change(State.PAUSED);
  }

  void resume() {
    change(State.RUNNING);
  }

  void kill() {
    if (isAlive()) {
      // The connections close first, so that no call that a pause held back is answered.
      server.shutdownNow();
      Await.until("the server has ended", server::isTerminated);
      change(State.DEAD);
      threads.shutdown();
    }
  }

  synchronized boolean isAlive() {
    return state != State.DEAD;
  }

  /** For how long a real server in this state would have sent no heartbeat. */
  synchronized Duration silence() {
    return Duration.ofNanos(state == State.RUNNING ? 0 : System.nanoTime() - lastRunningNanos);
  }

  private synchronized void change(State next) {
    if (state == State.DEAD) {
      throw new IllegalStateException("The server is dead");
    }
    if (state == State.RUNNING) {
      lastRunningNanos = System.nanoTime();
    }
    state = next;
    notifyAll();
  }
}
