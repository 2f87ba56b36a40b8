package io.shuffleseal.spark.internal.ledger;

/** What one attempt of a map wrote: {@code Output} in Rust, which documents the sums. */
public final class MapFact {
  public int shuffleId;
  public int mapIndex;
  public long mapId;

  long rows;
  long digest;
  long counts;
  long placement;
  boolean isBatched;

  public long[] numbers() {
    return new long[] {rows, digest, counts, placement};
  }

  public long[] encode() {
    return new long[] {
      shuffleId, mapIndex, mapId, rows, digest, counts, placement, isBatched ? 1 : 0
    };
  }

  public static MapFact decode(long[] fields) {
    MapFact fact = new MapFact();
    fact.shuffleId = (int) fields[0];
    fact.mapIndex = (int) fields[1];
    fact.mapId = fields[2];
    fact.rows = fields[3];
    fact.digest = fields[4];
    fact.counts = fields[5];
    fact.placement = fields[6];
    fact.isBatched = fields[7] != 0;
    return fact;
  }
}
