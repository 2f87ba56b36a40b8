/**
 * What to do about damage, as pure rules: no Spark, no I/O, no lock and no clock. They are Java,
 * not Rust, because healing must also work where the native library cannot load.
 */
package io.shuffleseal.spark.internal.rules;
