package io.shuffleseal;

import java.util.Arrays;
import java.util.Collections;
import java.util.OptionalInt;
import java.util.Random;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/**
 * The time per status of one batch call, and of a call for each, with the statuses scattered over
 * more memory than any cache holds.
 */
@State(Scope.Thread)
@OperationsPerInvocation(BatchBenchmark.STATUSES)
public class BatchBenchmark {
  static final int STATUSES = 1000;
  private static final int BATCHES = 400;

  @Param({"200", "500"})
  int partitions;

  private final byte[][][] batches = new byte[BATCHES][][];
  private int turn;

  @Setup
  public void makeInputs() {
    Random random = new Random(1);
    byte[][] all = new byte[BATCHES * STATUSES][];
    Arrays.setAll(
        all,
        i ->
            i < STATUSES
                ? Inputs.compressedSizes(Inputs.lengths(random, partitions, "50"))
                : all[i % STATUSES].clone());
    // A later collection would lay the arrays out in the order in which they are used.
    System.gc();
    Collections.shuffle(Arrays.asList(all), random);
    Arrays.setAll(batches, i -> Arrays.copyOfRange(all, i * STATUSES, (i + 1) * STATUSES));
  }

  @Benchmark
  public OptionalInt[] batch() {
    return NonEmptyChecksum.computeAllFromCompressedSizes(next(), Algorithm.CRC32);
  }

  @Benchmark
  public OptionalInt[] single() {
    byte[][] statuses = next();
    OptionalInt[] checksums = new OptionalInt[STATUSES];
    for (int i = 0; i < STATUSES; i++) {
      checksums[i] = NonEmptyChecksum.computeFromCompressedSizes(statuses[i], Algorithm.CRC32);
    }
    return checksums;
  }

  private byte[][] next() {
    return batches[turn++ % BATCHES];
  }
}
