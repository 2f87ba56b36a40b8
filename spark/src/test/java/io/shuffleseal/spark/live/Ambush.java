package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.apache.spark.TaskContext;

/**
 * Damages the shuffle of a query that someone else runs, such as a stream or a remote client. The
 * query filters its input by {@link #condition}, which keeps the last map waiting meanwhile.
 */
public final class Ambush {
  static final int MAPS = 6;
  static final int PARTITIONS = 4;

  private final Path barrier;

  Ambush(Path folder) {
    barrier = folder.resolve("barrier");
  }

  /** True for every row. It is plain SQL, so that it works in sessions that a test cannot reach. */
  String condition() {
    return String.format("reflect('%s', 'pass', '%s') = 'true'", Ambush.class.getName(), barrier);
  }

  /** Called by {@link #condition}. */
  public static boolean pass(String barrier) {
    if (TaskContext.getPartitionId() == MAPS - 1) {
      Await.until("the damage is done", () -> !Files.exists(Paths.get(barrier)));
    }
    return true;
  }

  /** Lies in wait for the application's next shuffle. */
  Armed arm(App app) throws IOException {
    Files.createFile(barrier);
    return new Armed(app);
  }

  /** The application has had one incident: the victim of a {@link Fault} was rebuilt. */
  static void assertVictimWasRebuilt(App app) {
    // A reader may find the rebuilt status in place before the incident is written up.
    Await.until("the incident is written up", () -> !app.log.incidents().isEmpty());
    List<String> incidents = app.log.incidents();
    assertEquals(1, incidents.size(), incidents::toString);
    assertTrue(incidents.get(0).contains("map " + Fault.VICTIM + " "), incidents::toString);
    assertTrue(incidents.get(0).contains("Cure: rebuilt"), incidents::toString);
    assertEquals(0, app.failedTasks(), "failed tasks");
  }

  final class Armed {
    private final App app;
    private final int earlierId;

    private Armed(App app) {
      this.app = app;
      this.earlierId = app.spark.sc().newShuffleId();
    }

    /**
     * Does the damage in the driver's memory, before any planner or reader has seen the statuses.
     * Returns without it if the query ends first, so that the caller can report why it did.
     */
    void strike(Place.Damage damage, BooleanSupplier running) throws IOException {
      try {
        Await.until(
            "all maps but the last have reported",
            () -> find().isPresent() || !running.getAsBoolean());
        find().ifPresent(shuffle -> damage.apply(shuffle.statuses(), PARTITIONS));
      } finally {
        Files.delete(barrier);
      }
    }

    private Optional<Shuffle> find() {
      return Shuffle.find(app, earlierId, MAPS, MAPS - 1, PARTITIONS);
    }
  }
}
