package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.hooks.HookedMaster;
import io.shuffleseal.spark.internal.rows.MapOutputs;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.scheduler.MapStatus;

/** The tracker's map outputs, as the rules for rows and for blocks act on them. */
final class TrackedOutputs implements MapOutputs {
  private final HookedMaster tracker;

  TrackedOutputs(HookedMaster tracker) {
    this.tracker = tracker;
  }

  @Override
  public int count(int shuffleId) {
    return shuffle(shuffleId).map(shuffle -> shuffle.record.numAvailableMapOutputs()).orElse(0);
  }

  @Override
  public boolean has(int shuffleId, int mapIndex) {
    return shuffle(shuffleId)
        .map(shuffle -> shuffle.record.reading(live -> live[mapIndex] != null))
        .orElse(false);
  }

  @Override
  public boolean isRerunByUs(int shuffleId, int mapIndex) {
    return shuffle(shuffleId)
        .map(shuffle -> shuffle.record.reading(live -> shuffle.maps.awaitsRerun(mapIndex)))
        .orElse(false);
  }

  @Override
  public int[] emptyWhenPlanned(int shuffleId) {
    return shuffle(shuffleId).map(shuffle -> shuffle.emptyWhenPlanned).orElse(new int[0]);
  }

  @Override
  public void refuse(int shuffleId, MapStatus status) {
    shuffle(shuffleId).ifPresent(shuffle -> shuffle.record.refuse(status));
  }

  @Override
  public void unregisterAll(int shuffleId, String evidence) {
    shuffle(shuffleId)
        .filter(shuffle -> shuffle.record.numAvailableMapOutputs() > 0)
        .ifPresent(
            shuffle -> {
              shuffle.healer.setEvidence(evidence);
              IntStream.range(0, shuffle.record.mapStatuses().length)
                  .forEach(shuffle.excuses::await);
              shuffle.withdrawAll(-1);
            });
  }

  @Override
  public long newEpoch() {
    tracker.incrementEpoch();
    return tracker.getEpoch();
  }

  private Optional<GuardedShuffle> shuffle(int shuffleId) {
    return tracker
        .watcherOf(shuffleId)
        .filter(GuardedShuffle.class::isInstance)
        .map(GuardedShuffle.class::cast);
  }
}
