package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.ShuffleSeal;
import io.shuffleseal.spark.internal.config.Metrics;
import io.shuffleseal.spark.internal.config.Settings;
import io.shuffleseal.spark.internal.journal.Coverage;
import io.shuffleseal.spark.internal.journal.Journal;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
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

  /** Each part has the reason why it is not guarded, or null. */
  synchronized void gain(
      String shuffleManager, boolean isStampedByWriter, Map<Coverage.Part, String> gaps) {
    coverage.audit = gaps.get(Coverage.Part.ROW_COUNTS) == null ? "count" : "off";
    coverage.shuffleManager = shuffleManager;
    coverage.stampedAt = isStampedByWriter ? "writer" : "driver";
    coverage.isProtected = true;
    coverage.gaps.putAll(gaps);
    announce();
    StringJoiner guarded = new StringJoiner(", ").add("map statuses");
    gaps.forEach(
        (part, why) -> {
          if (why == null) {
            guarded.add(part.words);
          } else {
            LOG.warn("shuffle-seal does not guard {}: {}.", part.words, why);
          }
        });
    LOG.info(settings.startUpLine(guarded.toString()));
  }

  private void announce() {
    metrics.setGuarded(
        coverage.isProtected,
        isGuarded(Coverage.Part.BLOCKS),
        isGuarded(Coverage.Part.ROW_COUNTS),
        isGuarded(Coverage.Part.RERUNS));
    journal.announce(coverage);
  }

  private boolean isGuarded(Coverage.Part part) {
    return coverage.isProtected && coverage.gaps.get(part) == null;
  }

  /** The first reason stays. */
  synchronized void lose(String reason) {
    if (coverage.reason == null) {
      coverage.isProtected = false;
      coverage.reason = reason;
      announce();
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
