package io.shuffleseal.spark.internal.rules;

import java.util.EnumSet;
import java.util.Set;

/** What is known about one damaged status of the driver's, and what has been tried. */
public final class Progress {
  /** How a remedy ended. */
  public enum Result {
    /** It gave a status that the seal vouches for. */
    VOUCHED,
    /** It gave none, or one that the seal does not vouch for. */
    REFUTED,
    /** Its source did not answer. */
    UNANSWERED
  }

  /** Without a seal there is nothing to check a remedy's result against. */
  final boolean hasSeal;

  final Set<Step> refuted = EnumSet.noneOf(Step.class);
  final Set<Step> unanswered = EnumSet.noneOf(Step.class);

  /** The remedy that worked, or null. */
  Step vouched;

  boolean superseded;
  boolean abandoned;

  public Progress(boolean hasSeal) {
    this.hasSeal = hasSeal;
  }

  public void record(Step remedy, Result result) {
    if (result == Result.VOUCHED) {
      vouched = remedy;
    } else {
      (result == Result.REFUTED ? refuted : unanswered).add(remedy);
    }
  }

  /** Time has passed, so a source that did not answer may do so now. */
  public void askAgain() {
    unanswered.clear();
  }

  /** Decommissioning has moved the output, so what its old home said no longer counts. */
  public void outputMoved() {
    askAgain();
    refuted.remove(Step.READ_INDEX);
    refuted.remove(Step.STREAM_OUTPUT);
  }

  /** Spark has given up the map's output for a reason of its own. */
  public void supersede() {
    superseded = true;
  }

  /** The shuffle, or the application, is going. */
  public void abandon() {
    abandoned = true;
  }

  boolean isUntried(Step remedy) {
    return !refuted.contains(remedy) && !unanswered.contains(remedy);
  }

  /** The index file and the service tell the same sizes, so one refutation stands for both. */
  boolean areSizesRefuted() {
    return refuted.contains(Step.READ_INDEX) || refuted.contains(Step.STREAM_OUTPUT);
  }
}
