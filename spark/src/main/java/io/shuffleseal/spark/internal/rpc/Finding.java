package io.shuffleseal.spark.internal.rpc;

import io.shuffleseal.spark.internal.status.Damage;
import java.util.BitSet;
import java.util.Optional;
import org.apache.spark.scheduler.MapStatus;

/** One damaged status, as a JVM saw it. */
public final class Finding {
  /** How many findings of one check get their partitions worked out and a log line each. */
  public static final int DETAILED = 20;

  /** In place of a map's index: the list of statuses does not decode. */
  public static final int ALL_MAPS = -1;

  public final int mapIndex;
  public final String symptom;
  private final BitSet nonEmpty;

  private Finding(int mapIndex, String symptom, BitSet nonEmpty) {
    this.mapIndex = mapIndex;
    this.symptom = symptom;
    this.nonEmpty = nonEmpty;
  }

  public static Finding brief(int mapIndex, String symptom) {
    return new Finding(mapIndex, symptom, null);
  }

  /** With {@code detailed}, notes which blocks the damaged status shows as non-empty. */
  public static Finding of(Damage damage, int partitions, boolean detailed) {
    String symptom = damage.verdict().description();
    try {
      BitSet nonEmpty = detailed ? nonEmptyBlocks(damage.status(), partitions) : null;
      return new Finding(damage.mapIndex(), symptom, nonEmpty);
    } catch (RuntimeException | AssertionError unreadable) {
      return brief(damage.mapIndex(), symptom);
    }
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
    return new Object[] {mapIndex, symptom, nonEmpty};
  }

  static Finding decode(Object[] fields) {
    return new Finding((Integer) fields[0], (String) fields[1], (BitSet) fields[2]);
  }
}
