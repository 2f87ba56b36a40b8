package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.rules.Cure;
import io.shuffleseal.spark.internal.rules.Progress;
import io.shuffleseal.spark.internal.status.Address;
import io.shuffleseal.spark.internal.status.Damage;
import io.shuffleseal.spark.internal.status.Receipt;
import org.apache.spark.scheduler.MapStatus;

/**
 * A damaged map status of the driver's. It is open until the status is replaced or its output is
 * given up. Only the shuffle's {@link Healer} changes it.
 */
final class Case {
  final Damage damage;
  final Receipt receipt;
  final Progress progress;
  final long openedAt = System.nanoTime();

  /** Where the remedies have looked for the output. */
  Address lookedAt;

  /** What a remedy has made, or null. */
  MapStatus intact;

  /** Why the latest attempt at a rebuild failed, or null. */
  String obstacle;

  /** Null until the incident is recorded. */
  volatile Cure cure;

  Case(Damage damage, Receipt receipt) {
    this.damage = damage;
    this.receipt = receipt;
    this.progress = new Progress(receipt.canVouch());
    this.lookedAt = receipt.address();
  }
}
