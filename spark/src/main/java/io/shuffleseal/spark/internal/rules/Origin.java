package io.shuffleseal.spark.internal.rules;

/** Where the damage struck that an executor has reported. */
public enum Origin {
  /** In something that the driver already has an incident for. */
  KNOWN,
  /** In the executor's memory, after its copy had passed a check. */
  EXECUTOR_CACHE,
  /** In the bytes that the driver serves. */
  SERIALIZED_CACHE,
  /** In transit or on the executor: the bytes that the driver serves are intact, or are others. */
  FETCHED_COPY,
  /** In a broadcast, in transit or on the executor. */
  BROADCAST_OR_COPY;

  /** What the driver finds in the bytes that the executor fetched. */
  public enum Served {
    INTACT,
    DAMAGED,
    /** Not looked at: a second decoded copy of so many statuses could exhaust the driver's heap. */
    BROADCAST,
    /** The driver serves newer ones by now. */
    GONE
  }

  /** Whether other executors may have been given the same damage, so that the bytes must go. */
  public boolean spoilsServedBytes() {
    return this == SERIALIZED_CACHE || this == BROADCAST_OR_COPY;
  }
}
