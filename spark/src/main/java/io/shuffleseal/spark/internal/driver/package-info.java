/** The driver's part: the check before AQE plans, the recovery ladder and the incident log. */
package io.shuffleseal.spark.internal.driver;
