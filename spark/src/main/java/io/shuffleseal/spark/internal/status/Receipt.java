package io.shuffleseal.spark.internal.status;

import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Supplier;
import org.apache.spark.scheduler.MapStatus;

/**
 * What the driver notes of a status as it arrives: everything but the sizes. A damaged status can
 * be made anew from its receipt and its sizes. The seal has to vouch for the result, so a damaged
 * receipt costs a rerun, and never a row.
 */
public final class Receipt {
  /** Enough blocks to plan by. */
  private static final int SAMPLED_BLOCKS = 64;

  public final int mapIndex;
  public final long mapId;

  /** If not, no reader has ever accepted the status. */
  public final boolean arrivedIntact;

  private final Sealer sealer;
  private final StatusLayout layout;
  private final long checksumValue;
  private final boolean hasSeal;
  private final int seal;
  private volatile Address address;

  Receipt(Sealer sealer, MapStatus status, int mapIndex, Address address, boolean arrivedIntact) {
    this.sealer = sealer;
    this.mapIndex = mapIndex;
    this.mapId = status.mapId();
    this.arrivedIntact = arrivedIntact;
    this.layout = StatusLayout.of(status);
    this.checksumValue = layout.checksumValue(status);
    OptionalInt found = sealer.sealOf(status);
    this.hasSeal = found.isPresent();
    this.seal = found.orElse(0);
    this.address = address;
  }

  public Address address() {
    return address;
  }

  public void moveTo(Address newAddress) {
    address = newAddress;
  }

  /** The tag that the status must have. */
  public int tag() {
    return Tags.of(mapIndex, mapId, address.hash);
  }

  /** Whether a status made from this receipt can be trusted. */
  public boolean canVouch() {
    return hasSeal && address.isWhole();
  }

  /** The intact status, if the sizes of {@code damaged} are still the sealed ones. */
  public Optional<MapStatus> restore(MapStatus damaged) {
    return vouched(
        () -> layout.twin(damaged, sealer.partitions, address.location(), mapId, checksumValue));
  }

  /** The intact status, if these are the lengths that it was made from. */
  public Optional<MapStatus> rebuild(long[] lengths) {
    return lengths.length == sealer.partitions
        ? vouched(() -> layout.create(address.location(), lengths, mapId, checksumValue))
        : Optional.empty();
  }

  /**
   * A status to hold the slot of {@code damaged}, which may be null. Spark can read and serialize
   * it. No block of it is empty, so AQE leaves no partition out of a plan. It has no stamp, so no
   * reader accepts it.
   */
  public MapStatus standIn(MapStatus damaged) {
    return HighlyCompressedLayout.uniform(
        address.location(), typicalSize(damaged), mapId, checksumValue);
  }

  /**
   * What Spark may keep of a status that is given up: it compares a rerun's row checksum with this
   * one's. Its map id is no map's, so decommissioning cannot bring it back.
   *
   * @param earlier what Spark had kept of the map's attempt before, or null
   * @return null if there is no checksum that a reader may have relied on
   */
  public MapStatus tombstone(MapStatus earlier) {
    if (!arrivedIntact && earlier == null) {
      return null;
    }
    long relied = arrivedIntact ? checksumValue : StatusLayout.of(earlier).checksumValue(earlier);
    return HighlyCompressedLayout.uniform(Address.NOWHERE, 1, -1, relied);
  }

  private Optional<MapStatus> vouched(Supplier<MapStatus> candidate) {
    try {
      MapStatus status = candidate.get();
      sealer.stampAsItIs(status, mapIndex);
      boolean isSame = canVouch() && sealer.sealOf(status).equals(OptionalInt.of(seal));
      return isSame ? Optional.of(status) : Optional.empty();
    } catch (RuntimeException | AssertionError unreadable) {
      return Optional.empty();
    }
  }

  /** Bounded, so that a damaged size cannot make a partition's total overflow to 0. */
  private long typicalSize(MapStatus damaged) {
    if (damaged == null) {
      return 1;
    }
    int blocks = Math.min(SAMPLED_BLOCKS, sealer.partitions);
    try {
      long total = 0;
      for (int block = 0; block < blocks; block++) {
        int partition = block * (sealer.partitions / blocks);
        total += Math.max(0, Math.min(damaged.getSizeForBlock(partition), Integer.MAX_VALUE));
      }
      return Math.max(1, total / blocks);
    } catch (RuntimeException | AssertionError unreadable) {
      return 1;
    }
  }
}
