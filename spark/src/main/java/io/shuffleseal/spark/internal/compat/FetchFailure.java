package io.shuffleseal.spark.internal.compat;

import java.util.Arrays;
import org.apache.spark.shuffle.MetadataFetchFailedException;

/**
 * Why Spark could not give an executor a shuffle's statuses. It has no exception of its own for
 * that.
 */
public enum FetchFailure {
  /** Their bytes arrived, and are damaged. */
  UNDECODABLE,
  /** Their broadcast is damaged or gone. Spark has already marked the task for a stage retry. */
  UNREADABLE_BROADCAST,
  /** Nothing that damage explains, such as a driver that does not answer. */
  OTHER;

  public static FetchFailure of(Throwable failure) {
    if (failure instanceof MetadataFetchFailedException) {
      return failure.getMessage().startsWith("Unable to deserialize broadcasted")
          ? UNREADABLE_BROADCAST
          : OTHER;
    }
    // Only this local function of deserializeOutputStatuses reads nothing but bytes at hand.
    boolean decoding =
        Arrays.stream(failure.getStackTrace())
            .anyMatch(
                frame ->
                    frame.getClassName().equals("org.apache.spark.MapOutputTracker$")
                        && frame.getMethodName().startsWith("deserializeObject"));
    return decoding ? UNDECODABLE : OTHER;
  }
}
