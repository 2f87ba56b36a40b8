package io.shuffleseal.spark.internal.driver;

/** What was done about one damaged status. */
enum Cure {
  REFETCH("fetched the statuses again; no map was rerun"),
  REBUILD("rebuilt the status from the map's output; no map was rerun"),
  RERUN("rerunning the map"),
  RETRY("reporting a fetch failure, so that Spark retries the stage"),
  FAIL("none; a job that reads this status fails"),
  WARN("none, since recovery is 'warn'; the job's result may be wrong");

  final String description;

  Cure(String description) {
    this.description = description;
  }
}
