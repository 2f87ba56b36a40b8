package io.shuffleseal.spark.internal.rows;

/**
 * Tells a job's tasks how to hash the rows of its SQL shuffles, in a property of the job. That has
 * an entry such as {@code ;7=fv.} for each shuffle whose plan the driver has seen.
 *
 * <p>An order has a letter for each column: {@link #FIXED} or {@link #VARIABLE} if the column is in
 * the core digest, and {@link #LEFT_OUT} if it is not.
 */
final class DigestOrders {
  static final String PROPERTY = "shuffleSeal.rowDigests";

  /** The plan says all there is to know about a rerun. */
  static final String NONE = "-";

  /** The core is the whole row. This holds for a shuffle without an entry, too. */
  static final String WHOLE_ROW = "";

  static final char FIXED = 'f';
  static final char VARIABLE = 'v';
  static final char LEFT_OUT = '.';

  private DigestOrders() {}

  static String entry(int shuffleId, String order) {
    return order.equals(WHOLE_ROW) ? "" : ";" + shuffleId + "=" + order;
  }

  /** The entries may be null. */
  static String find(String entries, int shuffleId) {
    String key = ";" + shuffleId + "=";
    int at = entries == null ? -1 : entries.indexOf(key);
    if (at < 0) {
      return WHOLE_ROW;
    }
    int end = entries.indexOf(';', at + 1);
    return entries.substring(at + key.length(), end < 0 ? entries.length() : end);
  }
}
