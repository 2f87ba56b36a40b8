package io.shuffleseal.spark.internal.ui;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import org.apache.spark.util.kvstore.KVIndex;

/**
 * All that the page shows, with events as JSON. A history server keeps it in its disk store, under
 * this class's name and across upgrades, so the name and the fields must stay readable.
 */
@JsonIgnoreProperties(ignoreUnknown = true)
public final class Summary {
  static final String KEY = "shuffle-seal";

  @KVIndex public String key = KEY;

  /** Null if none was announced. */
  public String coverage;

  /** The latest incidents, oldest first. */
  public String[] incidents = {};

  /** With those that are no longer listed. */
  public long incidentCount;

  /** As the incidents, for the row ledger's accounts. */
  public String[] accounts = {};

  public long accountCount;

  /** Whether any event was of a version or kind that this release does not know. */
  public boolean hasLaterEvents;
}
