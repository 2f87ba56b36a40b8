package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.internal.status.Internals;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.params.provider.Arguments;

/** What must hold under {@code recovery=repair}, wherever the application runs. */
final class Repairs {
  private Repairs() {}

  /** Every fault that a job's kind of status can have. */
  static List<Arguments> everyFault(Job job, Place place) {
    List<Arguments> cases = new ArrayList<>();
    for (Fault fault : Fault.values()) {
      if (fault.suits(job.isHighlyCompressed())) {
        cases.add(Arguments.of(job, fault, place));
      }
    }
    return cases;
  }

  /** No map is rerun. */
  static Job.Staged assertRepaired(App app, Job job, Fault fault, Place place) {
    return assertHealed(app, job, fault, place, 0);
  }

  /** The damaged maps cannot be rebuilt, and they alone are rerun. */
  static Job.Staged assertRerun(App app, Job job, Fault fault) {
    return assertHealed(
        app, job.withoutIndexFiles(fault), fault, Place.DRIVER_OBJECT, fault.victims);
  }

  private static Job.Staged assertHealed(App app, Job job, Fault fault, Place place, int reruns) {
    app.log.clear();
    int failedTasks = app.failedTasksOnceIdle();
    int removedBlockManagers = app.removedBlockManagers();
    long[] before = counts();

    Job.Staged staged = place.stage(app, job, fault);
    assertEquals(job.expectedRows(), staged.rows());

    assertEquals(reruns, staged.shuffle.rerunMaps(), "maps rerun");
    assertEquals(removedBlockManagers, app.removedBlockManagers(), "executors blamed");
    if (reruns == 0) {
      assertEquals(failedTasks, app.failedTasks(), "failed tasks");
    }

    // A reader may find the rebuilt status in place before the incident is written up.
    Await.until("the incidents are counted", () -> counts()[0] - before[0] >= fault.victims);
    List<String> incidents = app.log.incidents();
    int found = incidents.size();
    boolean perExecutor = !place.isDriverObject() && place != Place.SERIALIZED_CACHE;
    int most = fault.victims * (perExecutor ? app.executorCount() : 1);
    assertTrue(found >= fault.victims && found <= most, incidents::toString);
    assertTrue(
        incidents.stream().allMatch(line -> line.contains(place.wording)), incidents::toString);

    long[] counted = counts();
    Arrays.setAll(counted, i -> counted[i] - before[i]);
    int refetches = place.isDriverObject() ? 0 : found;
    assertEquals(
        Arrays.toString(new long[] {found, refetches, found - refetches - reruns, reruns}),
        Arrays.toString(counted),
        "damaged, and healed by refetch, rebuild and rerun");
    return staged;
  }

  /**
   * A count in one of the driver's bitmaps is damaged, so that it writes less than it announces.
   */
  static Job.Staged stageUndecodable(App app) {
    return Place.DRIVER_OBJECT.stage(
        app,
        RddJob.HIGHLY_COMPRESSED,
        (statuses, partitions) -> {
          Object runs = Internals.emptyBlocks(statuses[1]).getContainerPointer().getContainer();
          Internals.set(runs, "nbrruns", -1);
        });
  }

  static void assertUndecodableIsRebuilt(App app) {
    Job.Staged staged = stageUndecodable(app);
    assertEquals(RddJob.HIGHLY_COMPRESSED.expectedRows(), staged.rows());
    assertEquals(0, staged.shuffle.rerunMaps());
    List<String> incidents = app.log.incidents();
    assertEquals(1, incidents.size(), incidents::toString);
    assertTrue(incidents.get(0).contains("Cure: rebuilt"), incidents::toString);
  }

  static void assertHealthy(App app, Job job) {
    assertEquals(job.expectedRows(), job.stage(app).rows());
    assertNoAlarm(app);
  }

  static void assertNoAlarm(App app) {
    assertEquals(Arrays.asList(), app.log.incidents());
    assertEquals(Arrays.asList(), app.log.badBlocks());
    assertEquals(Arrays.asList(), app.log.doubts());
    assertEquals(Arrays.asList(), app.log.startingWith("ERROR"));
    assertEquals(1, App.metric("guardsStatuses"));
  }

  private static long[] counts() {
    return new long[] {
      App.metric("damaged"),
      App.metric("healedByRefetch"),
      App.metric("healedByRebuild"),
      App.metric("healedByRerun")
    };
  }
}
