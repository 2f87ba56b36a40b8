package io.shuffleseal.spark.internal.executor;

import io.shuffleseal.spark.internal.rpc.Finding;

/**
 * The driver has answered, but Spark could not make statuses of the answer. The cause is Spark's.
 */
final class UndecodableException extends Exception {
  private static final long serialVersionUID = 1;

  final long edition;

  /** Null if a broadcast could not be read, which need not be damage. */
  final transient Finding finding;

  UndecodableException(long edition, Finding finding, Throwable cause) {
    super(cause);
    this.edition = edition;
    this.finding = finding;
  }
}
