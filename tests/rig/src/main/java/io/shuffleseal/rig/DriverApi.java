package io.shuffleseal.rig;

import io.shuffleseal.retry.Assignment;
import io.shuffleseal.retry.Decision;
import io.shuffleseal.retry.FailureReport;
import java.rmi.Remote;
import java.rmi.RemoteException;

/** What tasks ask of the driver. Public, or Spark cannot deserialize its stub. */
public interface DriverApi extends Remote {
  /** The servers for a task that starts now. */
  Assignment assignment(int shuffleId) throws RemoteException;

  /** Returns once any retry that the failure calls for is committed. */
  Decision report(FailureReport report) throws RemoteException;

  /** Forgets each status that is damaged or older than {@code epoch}, so that its map is rerun. */
  void unregisterMapOutputs(int shuffleId, int epoch) throws RemoteException;
}
