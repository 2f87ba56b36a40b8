/** The plugin's settings and metrics. */
package io.shuffleseal.spark.internal.config;
