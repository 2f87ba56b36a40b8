package io.shuffleseal.spark;

import io.shuffleseal.Algorithm;
import io.shuffleseal.Stamp;
import io.shuffleseal.Verdict;
import io.shuffleseal.spark.internal.status.Sealer;
import java.nio.charset.StandardCharsets;
import java.util.OptionalInt;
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
  private final Sealer sealer;

  /**
   * A sealer with no epoch and no extra bytes.
   *
   * @param algorithm for stamping; a stamp names its own, so it plays no part in verifying
   * @throws UnsupportedOperationException if this Spark's statuses have an unknown layout
   * @throws IllegalArgumentException for more than 2^24 partitions
   */
  public MapStatusSealer(int shuffleId, int partitions, Algorithm algorithm) {
    this(Sealer.of(shuffleId, partitions, algorithm));
  }

  private MapStatusSealer(Sealer sealer) {
    this.sealer = sealer;
  }

  /** A sealer whose stamps carry this epoch, and to which any other is {@link Verdict#STALE}. */
  public MapStatusSealer withEpoch(int epoch) {
    return new MapStatusSealer(sealer.withEpoch(epoch));
  }

  /** A sealer that also seals the bytes that {@code extra} gives for a status. */
  public MapStatusSealer withExtra(Function<MapStatus, byte[]> extra) {
    return new MapStatusSealer(sealer.withExtra(extra));
  }

  /**
   * The status's {@code location.topologyInfo} in UTF-8, or no bytes if it has none. Uniffle keeps
   * the id that it reads by there.
   */
  public static byte[] topologyInfo(MapStatus status) {
    Option<String> info = status.location().topologyInfo();
    return info.isDefined() ? info.get().getBytes(StandardCharsets.UTF_8) : new byte[0];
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
    sealer.stamp(status, mapIndex, partitionLengths);
  }

  /** Checks a status against its stamp. Damage is a verdict, never an exception. */
  public Verdict verify(MapStatus status, int mapIndex) {
    return sealer.verify(status, mapIndex);
  }

  /** The epoch in a status's stamp, if it has a readable one. Only {@link #verify} proves it. */
  public OptionalInt epochOf(MapStatus status) {
    return Stamp.epochOf(sealer.stampOf(status));
  }
}
