/**
 * What the plugin knows about Spark's private parts, and how they differ between releases.
 *
 * <p>Internal: public only for the other packages of the plugin, and may change in any release.
 */
package io.shuffleseal.spark.compat;
