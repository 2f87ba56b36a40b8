package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.blocks.BlockRepair;
import java.util.Map;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.TaskScheduler;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.storage.BlockManagerId;

/** Carries out what {@link BlockRepair} decides for one shuffle. */
final class BadOutputs implements BlockRepair.Outputs {
  private final DriverGuard driver;
  private final GuardedShuffle shuffle;

  BadOutputs(DriverGuard driver, GuardedShuffle shuffle) {
    this.driver = driver;
    this.shuffle = shuffle;
  }

  @Override
  public BlockManagerId locationOf(int mapIndex, long mapId) {
    return shuffle.record.reading(
        live -> {
          MapStatus status = mapIndex >= 0 && mapIndex < live.length ? live[mapIndex] : null;
          return status != null && status.mapId() == mapId ? status.location() : null;
        });
  }

  @Override
  public void unregister(Map<Integer, Long> mapIdsByIndex, String evidence) {
    shuffle.healer.setEvidence(evidence);
    shuffle.record.edit(() -> mapIdsByIndex.forEach(this::unregister));
    driver.tracker.incrementEpoch();
  }

  private void unregister(int mapIndex, long mapId) {
    BlockManagerId location = locationOf(mapIndex, mapId);
    if (location != null) {
      shuffle.excuses.await(mapIndex);
      shuffle.maps.withdraw(mapIndex);
      // A shuffle whose statuses are not guarded has no receipt to withdraw the output by.
      shuffle.record.removeMapOutput(mapIndex, location);
    }
  }

  @Override
  public void excuse(int stageId, int attempt) {
    shuffle.excuses.excuse(stageId, attempt);
  }

  @Override
  public void cancelStage(int stageId, String reason) {
    driver.cancelStage(stageId, reason);
  }

  @Override
  public int maxTaskFailures() {
    TaskScheduler tasks = driver.context.taskScheduler();
    return tasks instanceof TaskSchedulerImpl ? ((TaskSchedulerImpl) tasks).maxTaskFailures() : 1;
  }
}
