/** What goes into the event log: incidents, with the job that met them, and the coverage. */
package io.shuffleseal.spark.internal.journal;
