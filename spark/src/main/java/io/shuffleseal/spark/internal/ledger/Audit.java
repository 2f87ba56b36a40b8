package io.shuffleseal.spark.internal.ledger;

/** What the ledger compares. */
public enum Audit {
  OFF,
  /** The number of rows. */
  COUNT,
  /** Also a digest of them, where their bytes can be seen. */
  CONTENT
}
