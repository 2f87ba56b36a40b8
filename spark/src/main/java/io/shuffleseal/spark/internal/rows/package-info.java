/**
 * The rows of a shuffle: whether as many were read as were written, and whether a map that is rerun
 * writes the same ones again.
 *
 * <p>Tasks count and hash their rows in {@link io.shuffleseal.spark.internal.rows.ExecutorRows},
 * and send those facts with their results, so no task waits for the driver. {@link
 * io.shuffleseal.spark.internal.rows.DriverRows} judges them on the scheduler's thread, just before
 * Spark keeps each result.
 */
package io.shuffleseal.spark.internal.rows;
