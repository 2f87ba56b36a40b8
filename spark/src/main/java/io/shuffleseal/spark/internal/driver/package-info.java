/** The driver's part: receipts, the check before AQE plans, healing, and the incident log. */
package io.shuffleseal.spark.internal.driver;
