/** The tab in Spark's UI and in the history server. It knows only what the events say. */
package io.shuffleseal.spark.internal.ui;
