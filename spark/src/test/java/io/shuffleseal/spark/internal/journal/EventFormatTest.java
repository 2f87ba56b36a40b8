package io.shuffleseal.spark.internal.journal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.ShuffleSealEvent;
import java.util.Collections;
import java.util.Properties;
import org.junit.jupiter.api.Test;

class EventFormatTest {
  private static final String DRIVER = "10.0.4.2";

  @Test
  void writesTheCoverageOfTheFixture() {
    assertIsLine(0, EventFormat.of(Samples.coverage(), 1767225600000L, DRIVER));

    Coverage lost = new Coverage();
    lost.reason = "another plugin replaced the tracker";
    lost.version = "0.2.0";
    assertIsLine(4, EventFormat.of(lost, 1767225780000L, DRIVER));
  }

  @Test
  void writesTheIncidentsOfTheFixture() {
    assertIsLine(
        1, EventFormat.of(Samples.incident(1, 7), work(3, 5, "2"), 1767225660000L, DRIVER));

    Incident summary = bare("map status", 1, "rebuild");
    summary.statuses = 30;
    summary.millis = 900;
    assertIsLine(2, EventFormat.of(summary, new Attribution(), 1767225660001L, DRIVER));

    Incident merged = bare("merge status", 2, "unmerge");
    merged.partition = 9;
    assertIsLine(3, EventFormat.of(merged, work(4, 8, "no number"), 1767225720000L, DRIVER));
  }

  @Test
  void writesTheAccountOfTheFixture() {
    assertIsLine(
        5,
        EventFormat.ofAccount(2, 9, "undecided", "a reader stopped early", 1767225840000L, DRIVER));
  }

  @Test
  void textIsShortAndIsValidUnicode() {
    Incident incident = Samples.incident(1, 7);
    incident.remark = String.join("", Collections.nCopies(1001, "x"));
    incident.symptom = "half \ud83d whole \ud83d\ude00";

    String json = EventFormat.of(incident, new Attribution(), 0, DRIVER).toJson();

    assertTrue(json.contains('"' + incident.remark.substring(1) + "...\""), json);
    assertTrue(json.contains("\"half ? whole \ud83d\ude00\""), json);
  }

  @Test
  void onlyAnObjectIsAnEvent() {
    for (String text : new String[] {"", "[]", "null", "{\"kind\":"}) {
      assertThrows(IllegalArgumentException.class, () -> ShuffleSealEvent.fromJson(text), text);
    }
  }

  private static void assertIsLine(int line, ShuffleSealEvent event) {
    String named = "{\"Event\":\"" + event.getClass().getName() + "\",";
    assertEquals(Samples.fixture().get(line), named + event.toJson().substring(1));
  }

  private static Incident bare(String subject, int shuffleId, String cure) {
    Incident incident = new Incident();
    incident.subject = subject;
    incident.shuffleId = shuffleId;
    incident.cure = cure;
    return incident;
  }

  private static Attribution work(int jobId, int mapStageId, String sqlExecution) {
    Properties properties = new Properties();
    properties.setProperty("spark.sql.execution.id", sqlExecution);
    Attribution work = new Attribution();
    work.job = new Attribution.Job(jobId, properties);
    work.mapStageId = mapStageId;
    return work;
  }
}
