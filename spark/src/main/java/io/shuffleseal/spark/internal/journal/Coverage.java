package io.shuffleseal.spark.internal.journal;

import java.util.EnumMap;
import java.util.Map;

/** Whether an application is protected, and how. A field is null where it does not apply. */
public final class Coverage {
  /** What the plugin guards besides map statuses. */
  public enum Part {
    BLOCKS("blocks", "blocks"),
    ROW_COUNTS("rowCounts", "row counts"),
    RERUNS("reruns", "reruns");

    /** Its name in an event. */
    public final String field;

    public final String words;

    Part(String field, String words) {
      this.field = field;
      this.words = words;
    }
  }

  /** Whether map statuses are checked. Without that, nothing is. */
  public boolean isProtected;

  /** Why each part is not guarded, or null if it is. It is empty until that is known. */
  public final Map<Part, String> gaps = new EnumMap<>(Part.class);

  /** Why it is not protected. */
  public String reason;

  /** The plugin's. */
  public String version;

  public String algorithm;
  public String backend;
  public String recovery;
  public String audit;
  public String shuffleManager;

  /** "writer" or "driver". */
  public String stampedAt;
}
