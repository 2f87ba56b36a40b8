package io.shuffleseal.rig;

/**
 * What tests can switch off, to show the harm that it prevents. A real service has no such switch.
 */
enum Safeguard {
  /** Servers refuse the requests of other epochs, and purge once per epoch. */
  FENCE,
  /** Readers take exactly the blocks that the current statuses' tasks reported. */
  FILTER,
  /** Readers verify each status against its stamp. */
  SEAL
}
