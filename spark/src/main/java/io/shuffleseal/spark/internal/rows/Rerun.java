package io.shuffleseal.spark.internal.rows;

/** An attempt of a map that differs from the one before it. */
final class Rerun {
  final ShuffleRows shuffle;
  final int mapIndex;
  final Repeatability.Difference difference;

  /** The call site of the map's stage. */
  final String callSite;

  final boolean isOurs;

  Rerun(
      ShuffleRows shuffle,
      int mapIndex,
      Repeatability.Difference difference,
      String callSite,
      boolean isOurs) {
    this.shuffle = shuffle;
    this.mapIndex = mapIndex;
    this.difference = difference;
    this.callSite = callSite;
    this.isOurs = isOurs;
  }

  String symptom() {
    return String.format(
        "%s had map %s of \"%s\" rerun after its output had been read, and it wrote other rows",
        isOurs ? "shuffle-seal" : "Spark", mapIndex, callSite);
  }
}
