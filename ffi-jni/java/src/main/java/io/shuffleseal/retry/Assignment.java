package io.shuffleseal.retry;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

/**
 * The servers of one epoch of a shuffle. It never changes, so the host can derive each partition's
 * place from it.
 */
public final class Assignment implements Serializable {
  private static final long serialVersionUID = 1L;

  /** A server that has been advanced to an assignment's epoch. */
  public static final class Server implements Serializable {
    private static final long serialVersionUID = 1L;

    private final String id;
    private final long incarnation;

    private Server(String id, long incarnation) {
      this.id = id;
      this.incarnation = incarnation;
    }

    /** The host's name for it. */
    public String id() {
      return id;
    }

    /** What its gate returned from {@link Gate#advance}. */
    public long incarnation() {
      return incarnation;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Server
          && ((Server) other).id.equals(id)
          && ((Server) other).incarnation == incarnation;
    }

    @Override
    public int hashCode() {
      return Objects.hash(id, incarnation);
    }

    @Override
    public String toString() {
      return id;
    }
  }

  private final int epoch;
  private final Server[] servers;

  /** From the epoch followed by the incarnations, and the servers' ids. */
  Assignment(Object[] flat) {
    long[] numbers = (long[]) flat[0];
    String[] ids = (String[]) flat[1];
    epoch = (int) numbers[0];
    servers = new Server[ids.length];
    Arrays.setAll(servers, i -> new Server(ids[i], numbers[i + 1]));
  }

  /** The epoch, from 0. */
  public int epoch() {
    return epoch;
  }

  /** At least one server, in the order that the host chose them. */
  public List<Server> servers() {
    return Collections.unmodifiableList(Arrays.asList(servers));
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Assignment
        && ((Assignment) other).epoch == epoch
        && Arrays.equals(((Assignment) other).servers, servers);
  }

  @Override
  public int hashCode() {
    return Objects.hash(epoch, servers());
  }

  @Override
  public String toString() {
    return "epoch " + epoch + " on " + servers();
  }
}
