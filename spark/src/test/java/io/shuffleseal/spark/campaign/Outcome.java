package io.shuffleseal.spark.campaign;

/** What became of one fault. The first that applies counts. */
enum Outcome {
  /** Spark throws, when it deserializes the status or reads a size from it. */
  REJECTED("rejected"),
  DETECTED("detected"),
  /** Nothing noticed, and a block with data reads as empty. */
  SILENT_LOSS("silent: data hidden"),
  /** Nothing noticed, and the reader asks for an empty block, or under another map's id. */
  SILENT_OTHER("silent: wrong request"),
  /** The same blocks are asked for, at another location. */
  LOCATION("location"),
  HARMLESS("harmless");

  private final String heading;

  Outcome(String heading) {
    this.heading = heading;
  }

  @Override
  public String toString() {
    return heading;
  }

  boolean isSilent() {
    return this == SILENT_LOSS || this == SILENT_OTHER;
  }
}
