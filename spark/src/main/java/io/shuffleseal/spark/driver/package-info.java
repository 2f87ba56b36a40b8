/**
 * The driver's part: the check before AQE plans, the recovery ladder and the incident log.
 *
 * <p>Internal: public only for the other packages of the plugin, and may change in any release.
 */
package io.shuffleseal.spark.driver;
