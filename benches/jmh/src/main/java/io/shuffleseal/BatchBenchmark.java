package io.shuffleseal;

import java.util.OptionalInt;
import java.util.Random;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** The time per status of one batch call, and of a call for each. */
@State(Scope.Thread)
@OperationsPerInvocation(BatchBenchmark.STATUSES)
public class BatchBenchmark {
  static final int STATUSES = 1000;

  @Param({"200", "500"})
  int partitions;

  private final byte[][] statuses = new byte[STATUSES][];

  @Setup
  public void makeInputs() {
    Random random = new Random(1);
    for (int i = 0; i < STATUSES; i++) {
      statuses[i] = Inputs.compressedSizes(Inputs.lengths(random, partitions, "50"));
    }
  }

  @Benchmark
  public OptionalInt[] batch() {
    return NonEmptyChecksum.computeAllFromCompressedSizes(statuses, Algorithm.CRC32);
  }

  @Benchmark
  public OptionalInt[] single() {
    OptionalInt[] checksums = new OptionalInt[STATUSES];
    for (int i = 0; i < STATUSES; i++) {
      checksums[i] = NonEmptyChecksum.computeFromCompressedSizes(statuses[i], Algorithm.CRC32);
    }
    return checksums;
  }
}
