package io.shuffleseal;

import java.nio.ByteBuffer;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/**
 * Both implementations on tiny inputs, from which {@code Dispatch} takes its threshold. It is in
 * the library's package to get past it.
 */
@State(Scope.Thread)
public class BreakEvenBenchmark {
  @Param({"LENGTHS", "COMPRESSED_SIZES", "INDEX"})
  String source;

  @Param({"8", "32", "64"})
  int partitions;

  @Param("50")
  String density;

  @Param("CRC32")
  Algorithm algorithm;

  private long[][] lengths;
  private Source byteSource;
  private byte[][] bytes;
  private int turn;

  @Setup
  public void makeInputs() {
    lengths = Inputs.rotation(partitions, density);
    byteSource = source.equals("LENGTHS") ? null : Source.valueOf(source);
    bytes =
        Stream.of(lengths)
            .map(byteSource == Source.INDEX ? Inputs::index : Inputs::compressedSizes)
            .toArray(byte[][]::new);
  }

  @Benchmark
  public long jni() {
    int i = turn++ & (lengths.length - 1);
    return byteSource == null
        ? NativeChecksum.ofLengths(lengths[i], algorithm.ordinal())
        : NativeChecksum.ofBytes(
            byteSource.ordinal(), bytes[i], 0, bytes[i].length, 0, algorithm.ordinal());
  }

  @Benchmark
  public long fallback() {
    int i = turn++ & (lengths.length - 1);
    return byteSource == null
        ? JavaChecksum.ofLengths(lengths[i], algorithm)
        : JavaChecksum.ofBytes(byteSource, ByteBuffer.wrap(bytes[i]), 0, algorithm);
  }
}
