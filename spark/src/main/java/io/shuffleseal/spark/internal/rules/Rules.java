package io.shuffleseal.spark.internal.rules;

import java.util.function.Supplier;

/** Every decision that depends on the {@link Recovery} mode. Immutable. */
public final class Rules {
  /** Damage that comes back this often within one task points at its executor's hardware. */
  public static final int MAX_REFETCHES = 4;

  /** A map whose output is bad once more than this is not rerun again. */
  public static final int MAX_RERUNS_OF_BAD_OUTPUT = 3;

  /** How often the reruns of one shuffle may roll back its readers, in one job. */
  public static final int MAX_ROLLBACKS = 8;

  private final Recovery recovery;

  public Rules(Recovery recovery) {
    this.recovery = recovery;
  }

  /**
   * Whether the plugin may change what Spark does. If not, it edits no record, waits for no answer
   * and cancels no stage, and a failure of its own is only a warning.
   */
  public boolean intervenes() {
    return recovery != Recovery.WARN;
  }

  /** Whether damaged copies are thrown away. Under {@code fail}, a job that meets them fails. */
  public boolean replacesCopies() {
    return recovery == Recovery.REPAIR || recovery == Recovery.RETRY;
  }

  /** The next step for a damaged status of the driver's: always the cheapest that is left. */
  public Step next(Progress progress, Situation now, Budget budget) {
    boolean repairs = recovery == Recovery.REPAIR;
    boolean isSettled = progress.vouched != null || progress.superseded || progress.abandoned;
    // The other modes work out the intact status only to name the affected partitions.
    if (isSettled || !progress.hasSeal || !(repairs || now.wantsDetail)) {
      return Step.CONCLUDE;
    }
    if (progress.isUntried(Step.RESTORE) && budget.allows(0)) {
      return Step.RESTORE;
    }
    if (progress.areSizesRefuted()) {
      return Step.CONCLUDE;
    }
    boolean mayReadIndex = now.hasExecutor && budget.allows(now.indexBytes);
    boolean mayStream = repairs && now.hasService && budget.allows(1);
    if (mayReadIndex && progress.isUntried(Step.READ_INDEX)) {
      return Step.READ_INDEX;
    }
    if (mayStream && progress.isUntried(Step.STREAM_OUTPUT)) {
      return Step.STREAM_OUTPUT;
    }
    boolean mayYetAnswer = repairs && (mayReadIndex || mayStream);
    return mayYetAnswer && !now.readerWaits ? Step.AWAIT_READER : Step.CONCLUDE;
  }

  /** The cure of a status of the driver's, once {@link #next} says to conclude. */
  public Cure cureOf(Progress progress) {
    if (progress.superseded) {
      return unlessOverruled(Cure.RERUN);
    }
    if (progress.vouched != null) {
      return unlessOverruled(progress.vouched == Step.RESTORE ? Cure.RESTORE : Cure.REBUILD);
    }
    return unlessOverruled(progress.abandoned ? Cure.NONE : Cure.RERUN);
  }

  /** The cure of a merge status of the driver's. The maps' own blocks make a rebuild needless. */
  public Cure cureOfMerge() {
    return unlessOverruled(Cure.UNMERGE);
  }

  /** The cure of damage that the driver's own statuses do not have. */
  public Cure cureOfCopy() {
    return unlessOverruled(Cure.REFETCH);
  }

  /** The cure of a map's output with a bad block, after so many of its attempts had one too. */
  public Cure cureOfBlock(int earlierBadOutputs) {
    Cure cure = unlessOverruled(Cure.RERUN);
    return replacesCopies() && earlierBadOutputs >= MAX_RERUNS_OF_BAD_OUTPUT ? Cure.FAIL : cure;
  }

  /** The cure of a bad merged chunk. Falling back from it is also what Spark's own retry does. */
  public Cure cureOfChunk() {
    return replacesCopies() ? Cure.UNMERGE : unlessOverruled(Cure.UNMERGE);
  }

  /**
   * What a task does about the bad blocks that it has met.
   *
   * @param canRetryTask they are in its own temporary files, and Spark will run it again if it
   *     fails
   */
  public Reply replyToBlock(Cure cure, boolean canRetryTask) {
    if (cure == Cure.RERUN || cure == Cure.RETRY) {
      return canRetryTask ? Reply.FAIL_TASK : Reply.RETRY_STAGE;
    }
    return cure == Cure.FAIL ? Reply.STOP : Reply.READ_ON;
  }

  /**
   * The cure of an account whose rows read are not those written.
   *
   * @param canRollBack all that the reading stage has made is a shuffle, which Spark can make again
   */
  public Cure cureOfImbalance(boolean canRollBack, boolean wasRecomputed) {
    if (!intervenes()) {
      return Cure.WARN;
    }
    return replacesCopies() && canRollBack && !wasRecomputed ? Cure.RECOMPUTE : Cure.FAIL;
  }

  /**
   * The cure of a rerun that differs from an attempt whose rows have been used.
   *
   * @param canRollBack Spark can compute again all that was made from the earlier attempt
   * @param isHarmless a mix of the two attempts is shown to be as right as either
   */
  public Cure cureOfMix(boolean canRollBack, boolean isHarmless) {
    if (!intervenes()) {
      return Cure.WARN;
    }
    if (!replacesCopies()) {
      return Cure.FAIL;
    }
    if (canRollBack) {
      return Cure.ROLLBACK;
    }
    return isHarmless ? Cure.TOLERATE : Cure.FAIL;
  }

  /**
   * Locates the damage in an executor's copy.
   *
   * @param passedBefore the copy had passed a check
   * @param wasSpoiled the driver knows of damage in the bytes that the copy was made from
   * @param served asked only if it matters, since it decodes the statuses
   */
  public static Origin originOf(
      boolean passedBefore, boolean wasSpoiled, Supplier<Origin.Served> served) {
    if (passedBefore || wasSpoiled) {
      return passedBefore ? Origin.EXECUTOR_CACHE : Origin.KNOWN;
    }
    switch (served.get()) {
      case DAMAGED:
        return Origin.SERIALIZED_CACHE;
      case BROADCAST:
        return Origin.BROADCAST_OR_COPY;
      default:
        return Origin.FETCHED_COPY;
    }
  }

  /**
   * What a reader does after the driver has done its part.
   *
   * @param wasDamage false if the reader only met statuses that Spark was replacing
   * @param needsRerun the driver has forgotten a map's output
   * @param refetches how often this reader has already fetched the statuses again
   */
  public Reply reply(boolean wasDamage, boolean needsRerun, int refetches) {
    if (!intervenes()) {
      return Reply.READ_ON;
    }
    if (wasDamage && recovery == Recovery.FAIL) {
      return Reply.STOP;
    }
    if (needsRerun || (wasDamage && recovery == Recovery.RETRY)) {
      return Reply.RETRY_STAGE;
    }
    if (refetches < MAX_REFETCHES) {
      return Reply.REFETCH;
    }
    return wasDamage ? Reply.FAIL_TASK : Reply.READ_ON;
  }

  /**
   * Whether a fetch failure names the executor that wrote the map. Spark then discards all of its
   * output, and may exclude it. A damaged location says nothing against any executor.
   */
  public boolean blamesWriter(boolean isLocationDamaged) {
    return recovery == Recovery.RETRY && !isLocationDamaged;
  }

  private Cure unlessOverruled(Cure repair) {
    switch (recovery) {
      case RETRY:
        return Cure.RETRY;
      case FAIL:
        return Cure.FAIL;
      case WARN:
        return Cure.WARN;
      default:
        return repair;
    }
  }
}
