package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.journal.Incident;
import io.shuffleseal.spark.internal.journal.IncidentLine;
import io.shuffleseal.spark.internal.rules.Cure;
import org.apache.spark.SparkContext;

/** What the plugin does on the driver for a manager of ours, whose output lies on servers. */
public final class RemoteShuffles {

  /** Such a manager. Its writers stamp their statuses. */
  public interface Manager {
    /** Called before the application's first shuffle. */
    void useOnDriver(RemoteShuffles plugin);
  }

  private final DriverGuard driver;

  RemoteShuffles(DriverGuard driver) {
    this.driver = driver;
  }

  public SparkContext context() {
    return driver.context;
  }

  public boolean isTracked(int shuffleId) {
    return driver.tracker.containsShuffle(shuffleId);
  }

  /**
   * Has Spark forget a shuffle's output, and what the tasks up to this id may yet report.
   *
   * @param why for the readers that miss the output
   */
  public void withdraw(int shuffleId, long lastTaskId, String why) {
    driver
        .shuffle(shuffleId)
        .ifPresent(
            shuffle -> {
              shuffle.healer.setEvidence(why);
              shuffle.withdrawAll(lastTaskId);
            });
  }

  /** Completes and records an incident of a shuffle's servers. Returns its line in the log. */
  public String record(Incident incident, Cure cure) {
    incident.subject = "shuffle server";
    return driver.reporter.record(incident, cure, cure.description, IncidentLine::ofServers);
  }
}
