package io.shuffleseal.spark.internal.ui;

import io.shuffleseal.spark.ShuffleSealEvent;
import java.util.ArrayDeque;
import java.util.Deque;

/** Sums up an application's events in bounded memory, as they happen or as a log is replayed. */
public final class Ledger {
  static final int RETAINED = 500;

  private final Deque<String> incidents = new ArrayDeque<>();
  private String coverage;
  private long incidentCount;
  private boolean hasLaterEvents;

  public synchronized void add(ShuffleSealEvent event) {
    String json = event.toJson();
    Entry entry = new Entry(json);
    hasLaterEvents |= entry.isOfLaterVersion();
    String kind = entry.text("kind");
    if ("coverage".equals(kind)) {
      coverage = json;
    } else if ("incident".equals(kind)) {
      addIncident(json);
    } else {
      hasLaterEvents = true;
    }
  }

  private void addIncident(String json) {
    incidentCount++;
    incidents.addLast(json);
    if (incidents.size() > RETAINED) {
      incidents.removeFirst();
    }
  }

  synchronized boolean isEmpty() {
    return coverage == null && incidentCount == 0 && !hasLaterEvents;
  }

  synchronized Summary summary() {
    Summary summary = new Summary();
    summary.coverage = coverage;
    summary.incidents = incidents.toArray(new String[0]);
    summary.incidentCount = incidentCount;
    summary.hasLaterEvents = hasLaterEvents;
    return summary;
  }
}
