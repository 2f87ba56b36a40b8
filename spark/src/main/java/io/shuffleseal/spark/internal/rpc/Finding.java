package io.shuffleseal.spark.internal.rpc;

import io.shuffleseal.spark.internal.status.Damage;
import java.util.BitSet;
import java.util.Optional;
import org.apache.spark.scheduler.MapStatus;

/** One piece of damage, as a JVM saw it. */
public final class Finding {
  /** How many findings of one check get their partitions worked out, a log line and an event. */
  public static final int DETAILED = 20;

  /** In place of an index: the damage is not one status's, or cannot be pinned on one. */
  public static final int ALL = -1;

  /** Whether it is in the merge statuses, so that the index is a partition's and not a map's. */
  public final boolean isMerge;

  public final int index;
  public final String symptom;

  /** See {@link Damage#isMisplaced}. */
  public final boolean isMisplaced;

  private final BitSet nonEmpty;

  private Finding(boolean isMerge, int index, String symptom, boolean misplaced, BitSet nonEmpty) {
    this.isMerge = isMerge;
    this.index = index;
    this.symptom = symptom;
    this.isMisplaced = misplaced;
    this.nonEmpty = nonEmpty;
  }

  public static Finding ofAllMaps(String symptom) {
    return new Finding(false, ALL, symptom, false, null);
  }

  public static Finding ofMerge(int partition) {
    return new Finding(true, partition, "it is not the one that was registered", false, null);
  }

  /** With {@code detailed}, notes which blocks the damaged status shows as non-empty. */
  public static Finding of(Damage damage, int partitions, boolean detailed) {
    BitSet nonEmpty;
    try {
      nonEmpty = detailed ? nonEmptyBlocks(damage.status, partitions) : null;
    } catch (RuntimeException | AssertionError unreadable) {
      nonEmpty = null;
    }
    return new Finding(false, damage.mapIndex, damage.symptom, damage.isMisplaced, nonEmpty);
  }

  /** The partitions that read as empty in just one of the damaged and the intact status. */
  public Optional<BitSet> affectedPartitions(MapStatus intact, int partitions) {
    if (nonEmpty == null || intact == null) {
      return Optional.empty();
    }
    BitSet affected = nonEmptyBlocks(intact, partitions);
    affected.xor(nonEmpty);
    return Optional.of(affected);
  }

  private static BitSet nonEmptyBlocks(MapStatus status, int partitions) {
    BitSet nonEmpty = new BitSet(partitions);
    for (int partition = 0; partition < partitions; partition++) {
      nonEmpty.set(partition, status.getSizeForBlock(partition) != 0);
    }
    return nonEmpty;
  }

  Object[] encode() {
    return new Object[] {isMerge, index, symptom, isMisplaced, nonEmpty};
  }

  static Finding decode(Object[] fields) {
    return new Finding(
        (Boolean) fields[0],
        (Integer) fields[1],
        (String) fields[2],
        (Boolean) fields[3],
        (BitSet) fields[4]);
  }
}
