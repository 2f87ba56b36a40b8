/** What the plugin knows about Spark's private parts, and how they differ between releases. */
package io.shuffleseal.spark.internal.hooks;
