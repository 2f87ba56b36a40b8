package io.shuffleseal.retry;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

/** Consecutive partitions, and the servers that each hold a copy of them. */
public final class PartitionRange implements Serializable {
  private static final long serialVersionUID = 1L;

  private final int start;
  private final int end;
  private final String[] replicas;

  /**
   * The partitions from {@code start} up to, but not including, {@code end}.
   *
   * @param replicas at least one server id, and none twice
   */
  public PartitionRange(int start, int end, List<String> replicas) {
    if (start < 0 || end < 0) {
      throw new IllegalArgumentException("partition range " + start + ".." + end + " is negative");
    }
    this.start = start;
    this.end = end;
    this.replicas = replicas.toArray(new String[0]);
    replicas().forEach(server -> Objects.requireNonNull(server, "a replica is null"));
  }

  /** The first partition. */
  public int start() {
    return start;
  }

  /** One more than the last partition. */
  public int end() {
    return end;
  }

  /** The servers' ids, in the host's order. */
  public List<String> replicas() {
    return Collections.unmodifiableList(Arrays.asList(replicas));
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof PartitionRange
        && ((PartitionRange) other).start == start
        && ((PartitionRange) other).end == end
        && Arrays.equals(((PartitionRange) other).replicas, replicas);
  }

  @Override
  public int hashCode() {
    return Objects.hash(start, end, replicas());
  }

  @Override
  public String toString() {
    return start + ".." + end + " on " + replicas();
  }
}
