/** The row ledger's hooks on rows, and its rules, which are in the Rust crate {@code ledger}. */
package io.shuffleseal.spark.internal.ledger;
