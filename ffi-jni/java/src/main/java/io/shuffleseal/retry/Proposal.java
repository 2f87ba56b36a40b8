package io.shuffleseal.retry;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A place for every partition of a shuffle. It commits whole or not at all. */
public final class Proposal implements Serializable {
  private static final long serialVersionUID = 1L;

  static final Proposal EMPTY =
      new Proposal(Collections.emptyList(), new byte[0], Collections.emptyList());

  private final PartitionRange[] ranges;
  private final byte[] attachment;
  private final String[] deadServers;

  /**
   * Copies its arguments.
   *
   * @param ranges in any order, they cover the partitions from 0 with no hole or overlap; none
   *     means that too few servers are left
   * @param attachment the host's own data, which the library only carries
   * @param deadServers servers that the host found dead while it chose, and that every shuffle then
   *     avoids
   */
  public Proposal(List<PartitionRange> ranges, byte[] attachment, Collection<String> deadServers) {
    this.ranges = ranges.toArray(new PartitionRange[0]);
    this.attachment = attachment.clone();
    this.deadServers = deadServers.toArray(new String[0]);
    ranges().forEach(range -> Objects.requireNonNull(range, "a range is null"));
    deadServers().forEach(server -> Objects.requireNonNull(server, "a dead server is null"));
  }

  /** The ranges, in the host's order. */
  public List<PartitionRange> ranges() {
    return Collections.unmodifiableList(Arrays.asList(ranges));
  }

  /** A copy of the host's own data. */
  public byte[] attachment() {
    return attachment.clone();
  }

  /** The servers that the host found dead while it chose. */
  public List<String> deadServers() {
    return Collections.unmodifiableList(Arrays.asList(deadServers));
  }

  /** Each server of the ranges once, in the order of first mention. */
  public List<String> servers() {
    return Arrays.stream(ranges)
        .flatMap(range -> range.replicas().stream())
        .distinct()
        .collect(Collectors.toList());
  }

  /** The form is described in ffi-jni/src/retry/assignment.rs. */
  Object[] toNative() {
    String[] servers = servers().toArray(new String[0]);
    Map<String, Integer> places = new HashMap<>();
    for (String server : servers) {
      places.put(server, places.size());
    }
    IntStream.Builder numbers = IntStream.builder();
    for (PartitionRange range : ranges) {
      numbers.add(range.start()).add(range.end()).add(range.replicas().size());
      range.replicas().forEach(server -> numbers.add(places.get(server)));
    }
    return new Object[] {
      new Object[] {numbers.build().toArray(), servers}, new Object[] {attachment, deadServers}
    };
  }

  static Proposal fromNative(Object[] flat) {
    Object[] placement = (Object[]) flat[0];
    Object[] extras = (Object[]) flat[1];
    int[] numbers = (int[]) placement[0];
    String[] servers = (String[]) placement[1];
    List<PartitionRange> ranges = new ArrayList<>();
    int at = 0;
    while (at < numbers.length) {
      int start = numbers[at++];
      int end = numbers[at++];
      String[] replicas = new String[numbers[at++]];
      for (int i = 0; i < replicas.length; i++) {
        replicas[i] = servers[numbers[at++]];
      }
      ranges.add(new PartitionRange(start, end, Arrays.asList(replicas)));
    }
    return new Proposal(ranges, (byte[]) extras[0], Arrays.asList((String[]) extras[1]));
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Proposal
        && Arrays.equals(((Proposal) other).ranges, ranges)
        && Arrays.equals(((Proposal) other).attachment, attachment)
        && Arrays.equals(((Proposal) other).deadServers, deadServers);
  }

  @Override
  public int hashCode() {
    return Objects.hash(ranges(), Arrays.hashCode(attachment), deadServers());
  }

  @Override
  public String toString() {
    return ranges.length + " partition ranges on " + servers();
  }
}
