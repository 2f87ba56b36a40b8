package io.shuffleseal.rig;

import java.rmi.Remote;
import java.rmi.RemoteException;

/** How the job's own code tells a {@link Script} where it is. The shuffle manager has no hooks. */
public interface Cues extends Remote {
  enum Point {
    /** A map has pushed about half of its rows. */
    MID_MAP,
    /** A map has reported its blocks and made its status, which the driver has yet to receive. */
    MAP_END,
    /** A reducer has not yet looked at any status. */
    REDUCE_START,
    /** A reducer has read its first block. */
    MID_REDUCE
  }

  void reach(Point point, int index, int stageAttempt) throws RemoteException;
}
