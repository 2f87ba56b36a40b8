/** Stamps inside Spark's own two status classes, and the checks that read them. */
package io.shuffleseal.spark.internal.status;
