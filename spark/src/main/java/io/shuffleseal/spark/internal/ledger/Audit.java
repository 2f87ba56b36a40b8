package io.shuffleseal.spark.internal.ledger;

import org.apache.spark.ShuffleDependency;

/** What the ledger compares. */
public enum Audit {
  OFF,
  /** The number of rows. */
  COUNT,
  /** Also a digest of them, where their bytes can be seen. */
  CONTENT;

  /** Another serializer may read back other records than it was given, as by merging batches. */
  public boolean covers(ShuffleDependency<?, ?, ?> shuffle) {
    return this != OFF && RowHash.kindOf(shuffle) != null;
  }
}
