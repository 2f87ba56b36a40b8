package io.shuffleseal.spark.internal.ui;

import static io.shuffleseal.spark.internal.ui.Web.assertLacks;
import static io.shuffleseal.spark.internal.ui.Web.assertShows;

import io.shuffleseal.spark.internal.journal.Coverage;
import io.shuffleseal.spark.internal.journal.Incident;
import io.shuffleseal.spark.internal.journal.LoggedApp;
import io.shuffleseal.spark.internal.journal.Samples;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The tab in a real browser. Needs {@code chromium}. */
class BrowserIT {
  /** If it runs, the document has the word "injected", which is nowhere in the source. */
  private static final String SCRIPT = "document.body.id='inj'+'ected'";

  @Test
  void hostNamesAndMessagesStayText(@TempDir Path logs) throws Exception {
    try (LoggedApp app = new LoggedApp(logs, "spark.ui.enabled", "true")) {
      app.shuffle();
      LoggedApp.record(Samples.incident(0, 1));
      Incident incident = Samples.incident(0, null);
      incident.outputHost = "<script>" + SCRIPT + "</script>";
      incident.finderHost = "\"><img src=x onerror=\"" + SCRIPT + "\">";
      incident.symptom = "</td></tr></table><marquee>moving</marquee>";
      incident.remark = "<!-- &amp; gr\u00fc\u00dfe \u4e3b\u673a";
      incident.cure = "warn";
      LoggedApp.record(incident);
      Coverage lost = Samples.coverage();
      lost.isProtected = false;
      lost.reason = "<svg onload=\"" + SCRIPT + "\">";
      LoggedApp.announce(lost);

      // Not a @TempDir: the browser's child processes may still write while JUnit deletes.
      Path scratch = Files.createTempDirectory(Paths.get("").toAbsolutePath(), "browser");
      String document = Chromium.document(app.url() + "/shuffle-seal/", scratch);

      // The browser escapes what it holds as text when it prints the document.
      assertLacks(document, "injected", "<marquee", "<img src=\"x\"", "<svg onload");
      assertShows(
          document,
          "Output: &lt;script&gt;" + SCRIPT + "&lt;/script&gt;, executor 3",
          "Found by: \"&gt;&lt;img src=x onerror=\"" + SCRIPT + "\"&gt;, executor 6",
          "Symptom: &lt;/td&gt;&lt;/tr&gt;&lt;/table&gt;&lt;marquee&gt;moving&lt;/marquee&gt;",
          "&lt;!-- &amp;amp; gr\u00fc\u00dfe \u4e3b\u673a",
          "not protected: &lt;svg onload=\"" + SCRIPT + "\"&gt;",
          "Output: 10.0.4.17, executor 3");
    }
  }
}
