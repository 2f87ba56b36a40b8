package io.shuffleseal.uniffle.cluster;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Free ports below the range that the kernel hands out by itself, so that no outgoing connection
 * takes the port of a killed server before it restarts.
 */
public final class Ports {
  private static final int END = 32_768;
  private static int next = ThreadLocalRandom.current().nextInt(10_000, 30_000);

  private Ports() {}

  public static synchronized int take() {
    while (next < END) {
      try (ServerSocket socket = new ServerSocket(next++, 1, InetAddress.getLoopbackAddress())) {
        return socket.getLocalPort();
      } catch (BindException taken) {
        // The next one may be free.
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    throw new IllegalStateException("No port below " + END + " is free");
  }
}
