package io.shuffleseal.spark.internal.ui;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.spark.ui.UIUtils;

/** What the tab says. */
final class Page {
  private static final String TABLE = "table table-bordered table-sm table-striped";
  private static final String[] COLUMNS = {
    "Time", "Met by", "Subject", "Hosts", "Damage", "Cure", "Took"
  };

  /** Each is a field of the coverage event, and its words. */
  private static final String[][] PARTS = {
    {"blocks", "blocks"}, {"rowCounts", "row counts"}, {"reruns", "reruns"}
  };

  private final Html html = new Html();
  private final String root;

  private Page(String root) {
    this.root = root;
  }

  /** The root is the path of the application's UI, as the browser sees it. */
  static String render(Summary summary, String root) {
    Page page = new Page(root);
    page.html.open("div", "id", "shuffle-seal");
    if (summary.hasLaterEvents) {
      page.alert("warning", "A later shuffle-seal wrote some events. Upgrade to see all they say.");
    }
    page.coverage(new Entry(summary.coverage == null ? "{}" : summary.coverage));
    page.incidents(summary);
    page.accounts(summary);
    return page.html.close("div").toString();
  }

  private void coverage(Entry coverage) {
    html.element("h4", "Protection");
    Boolean isProtected = coverage.flag("protected");
    List<String> guarded = new ArrayList<>(Collections.singleton("map statuses"));
    List<String> unguarded = new ArrayList<>();
    // The events of earlier releases say nothing of these.
    for (String[] part : PARTS) {
      String why = coverage.text(part[0] + "Reason");
      if (Boolean.TRUE.equals(coverage.flag(part[0]))) {
        guarded.add(part[1]);
      } else if (why != null) {
        unguarded.add(part[1] + " are not guarded, since " + why);
      }
    }
    if (isProtected == null) {
      alert("warning", "It is not known whether this application is protected.");
    } else if (!isProtected) {
      String reason = coverage.text("reason");
      alert("danger", "This application is not protected" + (reason == null ? "." : ": " + reason));
    } else if (!unguarded.isEmpty()) {
      alert(
          "warning",
          "This application is protected only in part: " + String.join("; ", unguarded) + ".");
    } else if ("warn".equals(coverage.text("recovery"))) {
      alert("warning", "This application's shuffles are checked, but damage is only reported.");
    } else {
      alert("success", "This application's " + String.join(", ", guarded) + " are protected.");
    }
    html.open("table", "class", TABLE, "style", "width: auto").open("tbody");
    setting("Since", time(coverage));
    setting("Recovery", coverage.text("recovery"));
    setting("Row ledger", coverage.text("audit"));
    setting("Algorithm", coverage.text("algorithm"));
    setting("Back end", coverage.text("backend"));
    setting("Shuffle manager", coverage.text("shuffleManager"));
    setting("Stamped at", labelled("the", coverage.text("stampedAt")));
    setting("Driver's host", coverage.text("driverHost"));
    setting("Plugin version", coverage.text("pluginVersion"));
    html.close("tbody").close("table");
  }

  private void setting(String name, String value) {
    if (value != null) {
      html.open("tr").element("th", name).element("td", value).close("tr");
    }
  }

  private void incidents(Summary summary) {
    html.element("h4", "Incidents (" + summary.incidentCount + ")");
    if (summary.incidentCount == 0) {
      html.element("p", "None was recorded.");
      return;
    }
    int listed = summary.incidents.length;
    html.element(
        "p",
        listed < summary.incidentCount
            ? "Only the latest " + listed + " are listed. The driver's log has the others."
            : "The latest comes first. At most " + Summarizer.RETAINED + " are listed.");
    openTable(COLUMNS);
    for (int i = listed - 1; i >= 0; i--) {
      incident(new Entry(summary.incidents[i]));
    }
    html.close("tbody").close("table");
  }

  private void accounts(Summary summary) {
    if (summary.accountCount == 0) {
      return;
    }
    html.element("h4", "Accounts of the row ledger (" + summary.accountCount + ")");
    html.element("p", "The latest comes first. At most " + Summarizer.RETAINED + " are listed.");
    openTable("Time", "Shuffle", "Read by", "Verdict");
    for (int i = summary.accounts.length - 1; i >= 0; i--) {
      Entry account = new Entry(summary.accounts[i]);
      html.open("tr", "class", "account");
      shortCell(time(account));
      shortCell(labelled("shuffle", account.number("shuffleId")));
      html.open("td", "class", "text-nowrap");
      link("stage", account.number("stageId"), "/stages/stage/?attempt=0&id=");
      html.close("td");
      textCell(account.text("verdict"), account.text("reason"));
      html.close("tr");
    }
    html.close("tbody").close("table");
  }

  private void openTable(String... columns) {
    html.open("table", "class", TABLE).open("thead").open("tr");
    for (String column : columns) {
      html.element("th", column);
    }
    html.close("tr").close("thead").open("tbody");
  }

  private void incident(Entry incident) {
    html.open("tr", "class", "incident");
    shortCell(time(incident));
    html.open("td", "class", "text-nowrap");
    link("job", incident.number("jobId"), "/jobs/job/?id=");
    link("stage", incident.number("stageId"), "/stages/stage/?attempt=0&id=");
    link("map stage", incident.number("mapStageId"), "/stages/stage/?attempt=0&id=");
    link("SQL execution", incident.number("sqlExecutionId"), "/SQL/execution/?id=");
    html.close("td");
    Long statuses = incident.number("statuses");
    shortCell(
        incident.text("subject"),
        labelled("shuffle", incident.number("shuffleId")),
        labelled("map", incident.number("mapIndex")),
        labelled("map id", incident.number("mapId")),
        labelled("partition", incident.number("partition")),
        statuses != null && statuses > 1
            ? statuses
                + ("block".equals(incident.text("subject")) ? " more blocks" : " more statuses")
            : null);
    textCell(
        labelled("Output:", machine(incident, "outputHost", "outputExecutor")),
        labelled("File:", incident.text("file")),
        labelled("Found by:", machine(incident, "finderHost", "finderExecutor")),
        labelled("Driver:", incident.text("driverHost")));
    textCell(
        labelled("Where:", incident.text("place")),
        labelled("Symptom:", incident.text("symptom")),
        affected(incident));
    cure(incident);
    Long millis = incident.number("millis");
    shortCell(millis == null ? null : UIUtils.formatDuration(millis));
    html.close("tr");
  }

  private void cure(Entry incident) {
    String cure = incident.text("cure");
    boolean unhealed = "warn".equals(cure) || "fail".equals(cure);
    openTextCell().element("strong", cure, "class", unhealed ? "text-danger" : "");
    lines(incident.text("cureDescription"), incident.text("remark"));
    if ("warn".equals(cure)) {
      html.element("div", "The job's result may be wrong.", "class", "text-danger");
    }
    html.close("td");
  }

  private static String affected(Entry incident) {
    List<Long> listed = incident.numbers("affectedPartitions");
    if (listed.isEmpty()) {
      return null;
    }
    Long count = incident.number("affectedCount");
    long rest = count == null ? 0 : count - listed.size();
    return (listed.size() == 1 ? "Affects partition " : "Affects partitions ")
        + listed.stream().map(String::valueOf).collect(joining(", "))
        + (rest > 0 ? " and " + rest + " more" : "");
  }

  private static String machine(Entry incident, String hostField, String executorField) {
    String host = incident.text(hostField);
    String executor = labelled("executor", incident.text(executorField));
    if (host == null || executor == null) {
      return host == null ? executor : host;
    }
    return host + ", " + executor;
  }

  private static String time(Entry entry) {
    Long time = entry.number("time");
    return time == null ? null : UIUtils.formatDate(time);
  }

  private static String labelled(String label, Object value) {
    return value == null ? null : label + " " + value;
  }

  private void alert(String colour, String text) {
    html.element("div", text, "class", "alert text-break alert-" + colour);
  }

  private void link(String label, Long id, String path) {
    if (id != null) {
      html.open("div").element("a", label + " " + id, "href", root + path + id).close("div");
    }
  }

  private void shortCell(String... lines) {
    html.open("td", "class", "text-nowrap");
    lines(lines);
    html.close("td");
  }

  private void textCell(String... lines) {
    openTextCell();
    lines(lines);
    html.close("td");
  }

  /** A long word breaks, rather than push the other columns off the screen. */
  private Html openTextCell() {
    return html.open("td", "style", "overflow-wrap: anywhere; min-width: 14em");
  }

  private void lines(String... lines) {
    for (String line : lines) {
      html.element("div", line);
    }
  }
}
