/**
 * The plugin's settings and metrics.
 *
 * <p>Internal: public only for the other packages of the plugin, and may change in any release.
 */
package io.shuffleseal.spark.config;
