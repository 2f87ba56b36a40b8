/**
 * {@link io.shuffleseal.spark.ShuffleSealPlugin} protects stock Spark, and {@link
 * io.shuffleseal.spark.MapStatusSealer} lends its stamps to other shuffle managers.
 */
package io.shuffleseal.spark;
