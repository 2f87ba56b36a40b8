package io.shuffleseal.spark.internal.status;

import io.shuffleseal.Algorithm;
import io.shuffleseal.Verdict;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.apache.spark.scheduler.MapStatus;

/**
 * Stamps the statuses of one shuffle, and verifies them afresh. Thread-safe. The checks return
 * damage instead of throwing.
 */
public final class ShuffleCheck {
  private final Sealer sealer;
  private final LongConsumer verified;

  /** Tells {@code verified} how many statuses it verifies in full. */
  public ShuffleCheck(int shuffleId, int partitions, Algorithm algorithm, LongConsumer verified) {
    this.sealer = Sealer.of(shuffleId, partitions, algorithm);
    this.verified = verified;
  }

  int shuffleId() {
    return sealer.shuffleId;
  }

  public int partitions() {
    return sealer.partitions;
  }

  public void stamp(MapStatus status, int mapIndex, long[] partitionLengths) {
    sealer.stamp(status, mapIndex, partitionLengths);
  }

  /**
   * Stamps a status that another writer has made, unless it already has a stamp like ours.
   *
   * @return what keeps the status from being guarded, if anything
   */
  public Optional<String> adopt(MapStatus status, int mapIndex) {
    if (!StatusLayout.isKnown(status)) {
      return Optional.of("are of the class " + status.getClass().getName());
    }
    if (!StatusLayout.of(status).fits(status, sealer.partitions)) {
      return sealer.verify(status, mapIndex) == Verdict.INTACT
          ? Optional.empty()
          : Optional.of("hold other data than one size for each partition");
    }
    try {
      sealer.stampAsItIs(status, mapIndex);
    } catch (IllegalStateException damagedAlready) {
      // It stays without a stamp, and the first check finds that.
    }
    return Optional.empty();
  }

  public Receipt receiptFor(MapStatus status, int mapIndex, Address address) {
    return new Receipt(sealer, status, mapIndex, address, !verify(status, mapIndex).isPresent());
  }

  public Optional<Damage> verify(MapStatus status, int mapIndex) {
    Verdict verdict = verify(status, mapIndex, intact -> {});
    return verdict == Verdict.INTACT
        ? Optional.empty()
        : Optional.of(new Damage(mapIndex, status, verdict));
  }

  Verdict verify(MapStatus status, int mapIndex, Consumer<Snapshot> ifIntact) {
    verified.accept(1);
    return sealer.verify(status, mapIndex, ifIntact);
  }

  /** Checks the stamps alone, and skips empty slots. */
  public List<Damage> verifyAll(MapStatus[] statuses) {
    return verifyRange(statuses, null, 0, statuses.length);
  }

  /** Checks the stamps and, unless {@code tags} is null, that each slot has its tag. */
  public List<Damage> verifyRange(MapStatus[] statuses, int[] tags, int startMap, int endMap) {
    List<Damage> damage = new ArrayList<>();
    BitSet intact =
        QuickCheck.findIntact(sealer.shuffleId, sealer.partitions, statuses, startMap, endMap);
    verified.accept(intact.cardinality());
    Tags now = new Tags();
    for (int mapIndex = startMap; mapIndex < endMap; mapIndex++) {
      MapStatus status = statuses[mapIndex];
      if (tags != null && now.of(status, mapIndex) != tags[mapIndex]) {
        damage.add(diagnoseChangedTag(status, mapIndex));
      } else if (status != null && !intact.get(mapIndex - startMap)) {
        verify(status, mapIndex).ifPresent(damage::add);
      }
    }
    return damage;
  }

  /** A broken seal says more than a changed tag does. */
  Damage diagnoseChangedTag(MapStatus status, int mapIndex) {
    Optional<Damage> unsealed = status == null ? Optional.empty() : verify(status, mapIndex);
    return unsealed.orElseGet(() -> Damage.ofTag(mapIndex, status));
  }
}
