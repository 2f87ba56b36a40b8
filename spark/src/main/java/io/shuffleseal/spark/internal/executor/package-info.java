/** An executor's part: stamping what it writes and checking what it reads. */
package io.shuffleseal.spark.internal.executor;
