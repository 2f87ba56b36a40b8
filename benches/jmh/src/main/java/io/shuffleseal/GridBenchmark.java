package io.shuffleseal;

import java.nio.ByteBuffer;
import java.util.OptionalInt;
import java.util.zip.CRC32;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** CRC32 of partition lengths through the public API, beside two baselines. */
@State(Scope.Thread)
public class GridBenchmark {
  @Param({"200", "2000", "20000", "200000"})
  int partitions;

  @Param({"1", "10", "50", "99", "100", "clustered"})
  String density;

  private long[][] inputs;
  private int turn;
  private byte[] indices;
  private boolean predictable;

  @Setup
  public void makeInputs() {
    inputs = Inputs.rotation(partitions, density);
    indices = new byte[partitions * Integer.BYTES];
    predictable = !density.equals("10") && !density.equals("50");
    long[] sample = inputs[0];
    NonEmptyChecksum.verify(sample, Algorithm.CRC32, updatePerIndex(sample));
    NonEmptyChecksum.verify(sample, Algorithm.CRC32, updateOnce(sample));
  }

  @Benchmark
  @Fork(jvmArgsPrepend = "-Dshuffleseal.native=require")
  public OptionalInt jni() {
    return NonEmptyChecksum.compute(next(), Algorithm.CRC32);
  }

  @Benchmark
  @Fork(jvmArgsPrepend = "-Dshuffleseal.native=off")
  public OptionalInt fallback() {
    return NonEmptyChecksum.compute(next(), Algorithm.CRC32);
  }

  /** The method of the patch that was proposed for Spark. */
  @Benchmark
  public OptionalInt patch() {
    return updatePerIndex(next());
  }

  /**
   * The best plain Java we know: it reuses its buffer, and is told which loop suits the density.
   */
  @Benchmark
  public OptionalInt tuned() {
    return updateOnce(next());
  }

  private long[] next() {
    return inputs[turn++ & (inputs.length - 1)];
  }

  private static OptionalInt updatePerIndex(long[] lengths) {
    CRC32 crc = new CRC32();
    byte[] bytes = new byte[Integer.BYTES];
    ByteBuffer index = ByteBuffer.wrap(bytes);
    boolean present = false;
    for (int i = 0; i < lengths.length; i++) {
      if (lengths[i] != 0) {
        index.putInt(0, i);
        crc.update(bytes, 0, bytes.length);
        present = true;
      }
    }
    return present ? OptionalInt.of((int) crc.getValue()) : OptionalInt.empty();
  }

  private OptionalInt updateOnce(long[] lengths) {
    ByteBuffer buffer = ByteBuffer.wrap(indices);
    int filled = predictable ? fillBranching(lengths, buffer) : fillBranchFree(lengths, buffer);
    CRC32 crc = new CRC32();
    crc.update(indices, 0, filled);
    return filled > 0 ? OptionalInt.of((int) crc.getValue()) : OptionalInt.empty();
  }

  private static int fillBranching(long[] lengths, ByteBuffer buffer) {
    int filled = 0;
    for (int i = 0; i < lengths.length; i++) {
      if (lengths[i] != 0) {
        buffer.putInt(filled, i);
        filled += Integer.BYTES;
      }
    }
    return filled;
  }

  private static int fillBranchFree(long[] lengths, ByteBuffer buffer) {
    int filled = 0;
    for (int i = 0; i < lengths.length; i++) {
      buffer.putInt(filled, i);
      filled += (int) ((lengths[i] | -lengths[i]) >>> 63) * Integer.BYTES;
    }
    return filled;
  }
}
