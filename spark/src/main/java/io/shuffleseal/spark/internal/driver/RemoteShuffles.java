package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.journal.Incident;
import io.shuffleseal.spark.internal.rules.Cure;
import java.util.Locale;
import org.apache.spark.SparkContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the plugin does on the driver for a manager of ours, whose output lies on servers. */
public final class RemoteShuffles {
  private static final Logger LOG = LoggerFactory.getLogger(RemoteShuffles.class);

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
   * Has Spark forget a shuffle's output, and what the tasks up to this id may yet report. To the
   * row ledger, the rerun is like that after a lost executor.
   *
   * @param why for the readers that miss the output
   */
  public void withdraw(int shuffleId, long lastTaskId, String why) {
    driver
        .shuffle(shuffleId)
        .ifPresent(
            shuffle -> {
              shuffle.healer.setEvidence(why);
              shuffle.withdrawAll(lastTaskId, false);
            });
  }

  /** Completes and records an incident of a shuffle's servers. Returns its line in the log. */
  public String record(Incident incident, Cure cure) {
    incident.subject = "shuffle server";
    incident.cure = cure.name().toLowerCase(Locale.ROOT);
    incident.cureDescription = cure.description;
    String[] line = {incident.symptom};
    driver.journal.record(incident, context -> line[0] = IncidentLine.ofServers(incident, context));
    LOG.warn("{}", line[0]);
    if (cure == Cure.NEW_EPOCH) {
      driver.metrics.healedByRerun.inc();
    }
    driver.metrics.damaged.inc();
    return line[0];
  }
}
