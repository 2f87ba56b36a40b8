/**
 * What the driver and the executors say to each other. Messages hold only classes of the JDK and of
 * Spark, because the RPC layer's class loader cannot see a jar given with {@code --jars}.
 */
package io.shuffleseal.spark.internal.rpc;
