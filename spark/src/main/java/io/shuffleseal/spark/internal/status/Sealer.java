package io.shuffleseal.spark.internal.status;

import static io.shuffleseal.NonEmptyChecksum.MAX_PARTITIONS;

import io.shuffleseal.Algorithm;
import io.shuffleseal.ChecksumMismatchException;
import io.shuffleseal.Stamp;
import io.shuffleseal.StatusView;
import io.shuffleseal.Verdict;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.spark.scheduler.MapStatus;

/** What {@code MapStatusSealer} documents, with the hooks that the plugin's checks need. */
public final class Sealer {
  private static final byte[] NOTHING = {};

  final int shuffleId;
  final int partitions;
  private final Algorithm algorithm;
  private final OptionalInt epoch;
  private final Function<MapStatus, byte[]> extra;

  public static Sealer of(int shuffleId, int partitions, Algorithm algorithm) {
    StatusLayout.check();
    return new Sealer(shuffleId, partitions, algorithm, OptionalInt.empty(), status -> NOTHING);
  }

  Sealer(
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

  public Sealer withEpoch(int epoch) {
    return new Sealer(shuffleId, partitions, algorithm, OptionalInt.of(epoch), extra);
  }

  public Sealer withExtra(Function<MapStatus, byte[]> extra) {
    return new Sealer(shuffleId, partitions, algorithm, epoch, extra);
  }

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

  /** Stamps a status whose true lengths are not at hand, and so takes its word for them. */
  void stampAsItIs(MapStatus status, int mapIndex) {
    stamp(status, mapIndex, StatusLayout.of(status).marks(status, partitions));
  }

  public Verdict verify(MapStatus status, int mapIndex) {
    return verify(status, mapIndex, intact -> {});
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
  public byte[] stampOf(MapStatus status) {
    Objects.requireNonNull(status, "status");
    try {
      return StatusLayout.of(status).stampOf(status, partitions);
    } catch (RuntimeException unreadable) {
      return NOTHING;
    }
  }

  /** A stamp ends in its seal, which covers the rest of the stamp too. */
  OptionalInt sealOf(MapStatus status) {
    byte[] stamp = stampOf(status);
    return stamp.length > Integer.BYTES
        ? OptionalInt.of(ByteBuffer.wrap(stamp).getInt(stamp.length - Integer.BYTES))
        : OptionalInt.empty();
  }

  private IllegalStateException damagedAtBirth(int mapIndex, Throwable cause) {
    return new IllegalStateException(
        String.format(
            "the status of map %s of shuffle %s disagrees with the lengths that the map wrote",
            mapIndex, shuffleId),
        cause);
  }
}
