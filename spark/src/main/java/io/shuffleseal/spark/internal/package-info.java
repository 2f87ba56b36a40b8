/**
 * The plugin's start-up, and its shuffle manager. Nothing here or in a package below is API: it may
 * change in any release.
 */
package io.shuffleseal.spark.internal;
