/**
 * Stamps inside Spark's own two status classes, and the checks that read them.
 *
 * <p>{@link io.shuffleseal.spark.status.MapStatusSealer} is the API for other shuffle managers. The
 * other public classes serve the plugin, and may change in any release.
 */
package io.shuffleseal.spark.status;
