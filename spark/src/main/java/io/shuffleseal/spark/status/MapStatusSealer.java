package io.shuffleseal.spark.status;

import io.shuffleseal.Algorithm;
import io.shuffleseal.ChecksumMismatchException;
import io.shuffleseal.Stamp;
import io.shuffleseal.StatusView;
import io.shuffleseal.Verdict;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.spark.scheduler.MapStatus;
import scala.Option;

/**
 * Stamps and verifies the stock statuses of one shuffle, for authors of shuffle managers. It is
 * immutable and cheap to make. Mappers and reducers must configure it alike.
 *
 * <pre>{@code
 * MapStatusSealer sealer =
 *     new MapStatusSealer(shuffleId, partitions, Algorithm.CRC32)
 *         .withEpoch(epoch)
 *         .withExtra(MapStatusSealer::topologyInfo);
 * sealer.stamp(status, mapIndex, partitionLengths);  // in ShuffleWriter.stop
 * Verdict verdict = sealer.verify(status, mapIndex); // before reading by it
 * }</pre>
 */
public final class MapStatusSealer {
  private static final int MAX_PARTITIONS = 1 << 24;
  private static final byte[] NOTHING = {};

  final int shuffleId;
  final int partitions;
  private final Algorithm algorithm;
  private final OptionalInt epoch;
  private final Function<MapStatus, byte[]> extra;

  /**
   * A sealer with no epoch and no extra bytes.
   *
   * @param algorithm for stamping; a stamp names its own, so it plays no part in verifying
   * @throws UnsupportedOperationException if this Spark's statuses have an unknown layout
   * @throws IllegalArgumentException for more than 2^24 partitions
   */
  public MapStatusSealer(int shuffleId, int partitions, Algorithm algorithm) {
    this(shuffleId, partitions, algorithm, OptionalInt.empty(), status -> NOTHING);
    StatusLayout.check();
  }

  MapStatusSealer(
      int shuffleId,
      int partitions,
      Algorithm algorithm,
      OptionalInt epoch,
      Function<MapStatus, byte[]> extra) {
    if (partitions < 0 || partitions > MAX_PARTITIONS) {
      throw new IllegalArgumentException(
          String.format(
              "shuffle %s has %s partitions: expected 0 to %s",
              shuffleId, partitions, MAX_PARTITIONS));
    }
    this.shuffleId = shuffleId;
    this.partitions = partitions;
    this.algorithm = Objects.requireNonNull(algorithm, "algorithm");
    this.epoch = epoch;
    this.extra = Objects.requireNonNull(extra, "extra");
  }

  /** A sealer whose stamps carry this epoch, and to which any other is {@link Verdict#STALE}. */
  public MapStatusSealer withEpoch(int epoch) {
    return new MapStatusSealer(shuffleId, partitions, algorithm, OptionalInt.of(epoch), extra);
  }

  /** A sealer that also seals the bytes that {@code extra} gives for a status. */
  public MapStatusSealer withExtra(Function<MapStatus, byte[]> extra) {
    return new MapStatusSealer(shuffleId, partitions, algorithm, epoch, extra);
  }

  /**
   * The status's {@code location.topologyInfo} in UTF-8, or no bytes if it has none. Uniffle keeps
   * the id that it reads by there.
   */
  public static byte[] topologyInfo(MapStatus status) {
    Option<String> info = status.location().topologyInfo();
    return info.isDefined() ? info.get().getBytes(StandardCharsets.UTF_8) : NOTHING;
  }

  /**
   * Puts a stamp into a status, in place. No size that Spark reads from it changes.
   *
   * @param mapIndex the map task's partition id
   * @param partitionLengths the true lengths that the status was made from
   * @throws IllegalStateException if the status already disagrees with the lengths
   * @throws IllegalArgumentException if there are not as many lengths as partitions, or the status
   *     is not of one of Spark's own classes
   */
  public void stamp(MapStatus status, int mapIndex, long[] partitionLengths) {
    StatusLayout layout = StatusLayout.of(status);
    if (partitionLengths.length != partitions) {
      throw new IllegalArgumentException(
          String.format(
              "%s lengths for the %s partitions of shuffle %s",
              partitionLengths.length, partitions, shuffleId));
    }
    byte[] stamp;
    try {
      StatusView view =
          layout.read(status, partitions).view(shuffleId, mapIndex, extra.apply(status));
      stamp = Stamp.make(partitionLengths, view, algorithm, epoch);
    } catch (ChecksumMismatchException e) {
      throw damagedAtBirth(mapIndex, e);
    }
    if (layout.hidesBlocks(status, partitionLengths)) {
      throw damagedAtBirth(mapIndex, null);
    }
    layout.attach(status, partitions, stamp);
  }

  /** Checks a status against its stamp. Damage is a verdict, never an exception. */
  public Verdict verify(MapStatus status, int mapIndex) {
    return verify(status, mapIndex, intact -> {});
  }

  /** The epoch in a status's stamp, if it has a readable one. Only {@link #verify} proves it. */
  public OptionalInt epochOf(MapStatus status) {
    return Stamp.epochOf(stampOf(status));
  }

  Verdict verify(MapStatus status, int mapIndex, Consumer<Snapshot> ifIntact) {
    Objects.requireNonNull(status, "status");
    Snapshot copy;
    try {
      copy = StatusLayout.of(status).read(status, partitions);
    } catch (RuntimeException unreadable) {
      return stampOf(status).length == 0 ? Verdict.NO_STAMP : Verdict.DAMAGED_BLOCKS;
    }
    StatusView view = copy.view(shuffleId, mapIndex, extra.apply(status));
    Verdict verdict = Stamp.verify(copy.stamp, view, epoch);
    if (verdict == Verdict.INTACT) {
      ifIntact.accept(copy);
    }
    return verdict;
  }

  /** No bytes if the status has no stamp, or is too damaged to show it. */
  byte[] stampOf(MapStatus status) {
    Objects.requireNonNull(status, "status");
    try {
      return StatusLayout.of(status).stampOf(status, partitions);
    } catch (RuntimeException unreadable) {
      return NOTHING;
    }
  }

  private IllegalStateException damagedAtBirth(int mapIndex, Throwable cause) {
    return new IllegalStateException(
        String.format(
            "the status of map %s of shuffle %s disagrees with the lengths that the map wrote",
            mapIndex, shuffleId),
        cause);
  }
}
