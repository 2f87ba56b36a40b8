package io.shuffleseal.spark.internal.journal;

import java.util.Properties;
import java.util.StringJoiner;

/** The work that met an incident. A field is null until it is known. */
final class Attribution {
  Job job;

  /** The stage that writes the shuffle. */
  Integer mapStageId;

  String inWords(Incident incident, String driverHost) {
    StringJoiner words = new StringJoiner(", ");
    if (job != null) {
      words.add("job " + job.id);
    }
    if (incident.stageId != null) {
      words.add("stage " + incident.stageId);
    } else if (mapStageId != null) {
      words.add("map stage " + mapStageId);
    }
    if (job != null && job.sqlExecutionId != null) {
      words.add("SQL execution " + job.sqlExecutionId);
    }
    return words.add("driver on host " + driverHost).toString();
  }

  /** A job, and the SQL execution that started it, if one did. */
  static final class Job {
    private static final String SQL_EXECUTION = "spark.sql.execution.id";

    final int id;
    final Long sqlExecutionId;

    Job(int id, Properties properties) {
      this.id = id;
      String execution = properties == null ? "" : properties.getProperty(SQL_EXECUTION, "");
      // An application can set the property to anything.
      sqlExecutionId = execution.matches("[0-9]{1,18}") ? Long.valueOf(execution) : null;
    }
  }
}
