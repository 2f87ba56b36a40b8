/**
 * The plugin's start-up. Nothing here or in a package below is API: it may change in any release.
 */
package io.shuffleseal.spark.internal;
