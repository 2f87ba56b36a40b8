package io.shuffleseal.spark.internal.journal;

import io.shuffleseal.spark.ShuffleSealEvent;
import io.shuffleseal.spark.internal.ui.Summarizer;
import io.shuffleseal.spark.internal.ui.Tab;
import java.util.List;
import java.util.function.Consumer;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.ActiveJob;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Puts the coverage and the incidents into the event log and the UI. Any thread may call it. It
 * does no I/O before {@link #stop}, and its own failures are warnings.
 */
public final class Journal {
  private static final Logger LOG = LoggerFactory.getLogger(Journal.class);

  private final SparkContext context;
  private final String driverHost;
  private final RunningJobs runningJobs = new RunningJobs();
  private final RecentJobs recentJobs = new RecentJobs();
  private final Summarizer summarizer = new Summarizer();
  private final Outbox outbox;

  /** For {@code DriverPlugin.init}. */
  public Journal(SparkContext context) {
    this.context = context;
    driverHost = context.conf().get("spark.driver.host", "unknown");
    outbox = new Outbox(context);
    attempt("listen to Spark", this::listen);
  }

  private void listen() {
    outbox.listen();
    // This queue has only Spark's own quick listeners, so it lags least.
    context.listenerBus().addToManagementQueue(recentJobs);
  }

  /** For {@code DriverPlugin.registerMetrics}, by when the UI takes further pages. */
  public void start() {
    attempt(
        "add its tab to the UI",
        () -> {
          if (context.ui().isDefined()) {
            Tab.attach(context.ui().get(), summarizer);
          }
        });
  }

  /** Only for the scheduler's thread. */
  public void jobsChanged(List<ActiveJob> active) {
    attempt("follow the running jobs", () -> runningJobs.update(active));
  }

  /** May be called before {@link #start}, and more than once. The last call holds. */
  public void announce(Coverage coverage) {
    attempt(
        "record its coverage",
        () -> publish(EventFormat.of(coverage, System.currentTimeMillis(), driverHost)));
  }

  /**
   * Records an incident as it is now. Before it returns, it calls {@code withContext} once, with
   * words like "job 3, stage 7, SQL execution 2, driver on host x".
   */
  public void record(Incident incident, Consumer<String> withContext) {
    Attribution work = new Attribution();
    // The scheduler is never behind but forgets a job as it ends, and a listener is the reverse.
    attempt("find an incident's job", () -> runningJobs.attribute(incident, work));
    attempt("find an incident's job", () -> recentJobs.attribute(incident, work));
    attempt(
        "record an incident",
        () -> publish(EventFormat.of(incident, work, System.currentTimeMillis(), driverHost)));
    attempt("log an incident", () -> withContext.accept(work.inWords(incident, driverHost)));
  }

  /**
   * Records how the row ledger's account of one reading stage has ended. The reason may be null.
   */
  public void account(int shuffleId, int stageId, String verdict, String reason) {
    long now = System.currentTimeMillis();
    attempt(
        "record an account",
        () -> publish(EventFormat.ofAccount(shuffleId, stageId, verdict, reason, now, driverHost)));
  }

  /** For {@code DriverPlugin.shutdown}, after the last incident. */
  public void stop() {
    attempt("write its last events", outbox::close);
  }

  /** Under a lock, so that the log and the live page agree on the order. */
  private synchronized void publish(ShuffleSealEvent event) {
    outbox.post(event);
    summarizer.add(event);
  }

  private static void attempt(String what, Runnable action) {
    try {
      action.run();
    } catch (RuntimeException | LinkageError e) {
      LOG.warn("shuffle-seal could not {}. Protection is not affected.", what, e);
    }
  }
}
