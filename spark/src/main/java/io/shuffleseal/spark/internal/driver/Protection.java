package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.ShuffleSeal;
import io.shuffleseal.spark.internal.config.Metrics;
import io.shuffleseal.spark.internal.config.Settings;
import io.shuffleseal.spark.internal.journal.Coverage;
import io.shuffleseal.spark.internal.journal.Journal;
import io.shuffleseal.spark.internal.ledger.Audit;
import java.util.HashSet;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the operator whether the application is protected: by gauge, log, event and UI. */
public final class Protection {
  private static final Logger LOG = LoggerFactory.getLogger(Protection.class);

  private final Settings settings;
  private final Metrics metrics;
  private final Journal journal;
  private final Coverage coverage = new Coverage();
  private final Set<String> obstacles = new HashSet<>();

  public Protection(Settings settings, Metrics metrics, Journal journal) {
    this.settings = settings;
    this.metrics = metrics;
    this.journal = journal;
    coverage.version = ShuffleSeal.version();
    coverage.algorithm = settings.algorithm().name();
    coverage.backend = ShuffleSeal.backend();
    coverage.recovery = settings.recoveryName();
  }

  synchronized void gain(String shuffleManager, boolean isStampedByWriter, Audit audit) {
    coverage.audit = audit.name().toLowerCase(Locale.ROOT);
    coverage.shuffleManager = shuffleManager;
    coverage.stampedAt = isStampedByWriter ? "writer" : "driver";
    coverage.isProtected = true;
    metrics.setProtected(true);
    journal.announce(coverage);
  }

  /** The first reason stays. */
  synchronized void lose(String reason) {
    if (coverage.reason == null) {
      coverage.isProtected = false;
      coverage.reason = reason;
      metrics.setProtected(false);
      journal.announce(coverage);
    }
  }

  /**
   * Notes something that the plugin cannot protect.
   *
   * @return the words to refuse it with; none if the operator has chosen to run it unprotected
   */
  public synchronized Optional<String> cannotProtect(String what, String why) {
    lose(why);
    if (!settings.toleratesUnsupported()) {
      return Optional.of(
          String.format(
              "shuffle-seal cannot protect %s: %s. Set %s=warn to run it unprotected.",
              what, why, Settings.ON_UNSUPPORTED));
    }
    // A streaming job would otherwise repeat it for each batch.
    if (obstacles.add(why)) {
      LOG.warn("shuffle-seal cannot protect {}: {}. It runs UNPROTECTED.", what, why);
    }
    return Optional.empty();
  }
}
