package io.shuffleseal.spark.campaign;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.Job;
import io.shuffleseal.spark.live.Place;
import io.shuffleseal.spark.live.RddJob;
import java.io.UncheckedIOException;
import java.util.EnumSet;
import java.util.Locale;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkException;

/** Runs seeded faults through real jobs, compares their rows, and prints the counts as Markdown. */
public final class LiveCampaign {
  private static final int FAULTS_PER_PLACE = 40;
  private static final int HEALTHY_JOBS = 10;

  private final Table<Ending> table = new Table<>(Ending.values(), "Defence", "Damage");
  private int failures;

  private LiveCampaign() {}

  /**
   * Exits with 1 if a job with the plugin failed or gave wrong rows, or a healthy one raised an
   * alarm.
   */
  public static void main(String[] arguments) {
    LiveCampaign campaign = new LiveCampaign();
    try (App app = new App(App.local())) {
      campaign.strike(app, Place.DRIVER_OBJECT, false);
    }
    // Executors in JVMs of their own would have their copies by then, and never meet this damage.
    try (App app = new App(App.withPlugin(App.local()))) {
      campaign.strike(app, Place.DRIVER_OBJECT_AFTER_READS, true);
    }
    // An executor waits this long for statuses that the driver cannot serialize.
    SparkConf cluster = App.cluster(2).set("spark.rpc.askTimeout", "20s");
    try (App app = App.start(App.withPlugin(cluster), 2)) {
      for (Place place : EnumSet.complementOf(EnumSet.of(Place.DRIVER_OBJECT_AFTER_READS))) {
        campaign.strike(app, place, true);
      }
      campaign.leaveAlone(app);
    }
    System.out.println(campaign.table);
    System.exit(campaign.failures == 0 ? 0 : 1);
  }

  private void strike(App app, Place place, boolean isProtected) {
    String damage = place.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    int seed = 1_000 * place.ordinal();
    for (int done = 0; done < FAULTS_PER_PLACE; seed++) {
      Ending ending;
      try {
        ending = run(app, job(seed), place, new SeededFault(seed));
      } catch (UncheckedIOException unserializable) {
        // This fault has no serialized form to put into the cache. The next seed takes its turn.
        continue;
      }
      table.count(ending, isProtected ? "shuffle-seal" : "stock Spark", damage);
      if (isProtected && (ending == Ending.WRONG || ending == Ending.FAILED)) {
        System.err.println(damage + ", seed " + seed + ": " + ending);
        failures++;
      }
      done++;
    }
  }

  private void leaveAlone(App app) {
    for (int seed = 0; seed < HEALTHY_JOBS; seed++) {
      Ending ending = run(app, job(seed), Place.DRIVER_OBJECT, (statuses, partitions) -> {});
      table.count(ending, "shuffle-seal", "none");
      failures += ending == Ending.RIGHT ? 0 : 1;
    }
  }

  private static Job job(int seed) {
    return seed % 2 == 0 ? RddJob.COMPRESSED : RddJob.HIGHLY_COMPRESSED;
  }

  private static Ending run(App app, Job job, Place place, Place.Damage damage) {
    int incidents = app.log.incidents().size();
    Job.Staged staged = place.stage(app, job, damage);
    try {
      if (!staged.rows().equals(job.expectedRows())) {
        return Ending.WRONG;
      }
    } catch (Exception e) {
      // Scala throws this checked exception without declaring it.
      if (e instanceof SparkException) {
        return Ending.FAILED;
      }
      throw e;
    }
    return app.log.incidents().size() > incidents ? Ending.HEALED : Ending.RIGHT;
  }

  private enum Ending {
    HEALED("right rows, after an incident"),
    RIGHT("right rows, no incident"),
    FAILED("job failed"),
    WRONG("wrong rows");

    private final String heading;

    Ending(String heading) {
      this.heading = heading;
    }

    @Override
    public String toString() {
      return heading;
    }
  }
}
