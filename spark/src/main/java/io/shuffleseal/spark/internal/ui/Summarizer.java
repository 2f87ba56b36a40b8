package io.shuffleseal.spark.internal.ui;

import io.shuffleseal.spark.ShuffleSealEvent;
import java.util.ArrayDeque;
import java.util.Deque;

/** Sums up an application's events in bounded memory, as they happen or as a log is replayed. */
public final class Summarizer {
  static final int RETAINED = 500;

  private final Deque<String> incidents = new ArrayDeque<>();
  private final Deque<String> accounts = new ArrayDeque<>();
  private String coverage;
  private long accountCount;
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
      incidentCount++;
      retain(incidents, json);
    } else if ("account".equals(kind)) {
      accountCount++;
      retain(accounts, json);
    } else {
      hasLaterEvents = true;
    }
  }

  private static void retain(Deque<String> latest, String json) {
    latest.addLast(json);
    if (latest.size() > RETAINED) {
      latest.removeFirst();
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
    summary.accounts = accounts.toArray(new String[0]);
    summary.accountCount = accountCount;
    summary.hasLaterEvents = hasLaterEvents;
    return summary;
  }
}
