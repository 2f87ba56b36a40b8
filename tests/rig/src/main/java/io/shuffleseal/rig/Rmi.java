package io.shuffleseal.rig;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.rmi.Remote;
import java.rmi.RemoteException;
import java.rmi.server.UnicastRemoteObject;

/**
 * The rig's calls from executors to the driver. Each needs a thread of its own, because the
 * coordinator blocks its callers. That rules out Spark's plugin RPC, which has one thread.
 */
final class Rmi {
  private Rmi() {}

  /** Serves an object on loopback, and returns a stub that can be sent to executors. */
  static <T extends Remote> T export(Class<T> api, T object) throws RemoteException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    System.setProperty("java.rmi.server.hostname", loopback.getHostAddress());
    return api.cast(
        UnicastRemoteObject.exportObject(
            object, 0, null, port -> new ServerSocket(port, 0, loopback)));
  }
}
