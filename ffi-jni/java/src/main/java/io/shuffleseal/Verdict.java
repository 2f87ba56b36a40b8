package io.shuffleseal;

/** What a check of a status against its stamp found. Only {@link #INTACT} allows reading by it. */
public enum Verdict {
  /** The status is the one that was stamped. */
  INTACT("the status is intact"),
  /** The status is intact, but not of the expected epoch. That is routine: rerun this map alone. */
  STALE("the status is intact, but of another epoch"),
  /** There is no stamp: the mapper made none, or it was wiped. */
  NO_STAMP("the status has no stamp"),
  /** The stamp is unreadable, or contradicts a status that its own seal vouches for. */
  DAMAGED_STAMP("the stamp is damaged"),
  /** The set of non-empty blocks has changed. */
  DAMAGED_BLOCKS("the set of non-empty blocks has changed"),
  /** The same blocks are marked non-empty, but something else under the seal has changed. */
  DAMAGED_FIELDS("a size, an id or the seal has changed");

  private final String description;

  Verdict(String description) {
    this.description = description;
  }

  /** A phrase for a log line. */
  public String description() {
    return description;
  }
}
