package io.shuffleseal.spark.internal;

import io.shuffleseal.spark.internal.config.Metrics;
import io.shuffleseal.spark.internal.config.Settings;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What happens when the plugin cannot protect something: an error, or a warning and a gauge. */
final class Unsupported {
  private static final Logger LOG = LoggerFactory.getLogger(Unsupported.class);

  private final Settings settings;
  private final Metrics metrics;

  Unsupported(Settings settings, Metrics metrics) {
    this.settings = settings;
    this.metrics = metrics;
  }

  /** Returns only if the operator has chosen to run unprotected. */
  void raise(String what, String why) {
    if (!settings.toleratesUnsupported()) {
      throw new UnsupportedOperationException(
          String.format(
              "shuffle-seal cannot protect %s: %s. Set %s=warn to run it unprotected.",
              what, why, Settings.ON_UNSUPPORTED));
    }
    metrics.setProtected(false);
    LOG.warn("shuffle-seal cannot protect {}: {}. It runs UNPROTECTED.", what, why);
  }
}
