/**
 * An executor's part: stamping what it writes and checking what it reads.
 *
 * <p>Internal: public only for the other packages of the plugin, and may change in any release.
 */
package io.shuffleseal.spark.executor;
