package io.shuffleseal.spark.bench;

import java.util.function.IntFunction;
import java.util.stream.DoubleStream;

/** Times our work and the baseline's in turns, so that both meet the same noise and caches. */
final class Race {
  private static final long WARM_UP_NANOS = 600_000_000;
  private static final long MEASURE_NANOS = 900_000_000;
  private static final int MIN_TURNS = 5;

  /** Keeps the JIT from dropping work whose result is unused. */
  static volatile Object sink;

  final double oursMicros;
  final double baselineMicros;

  private Race(double oursMicros, double baselineMicros) {
    this.oursMicros = oursMicros;
    this.baselineMicros = baselineMicros;
  }

  /** Gives the median of each. Both get the number of the turn. */
  static Race of(IntFunction<Object> ours, IntFunction<Object> baseline) {
    turns(ours, baseline, WARM_UP_NANOS, 1);
    return turns(ours, baseline, MEASURE_NANOS, MIN_TURNS);
  }

  static double micros(IntFunction<Object> work, int turn) {
    long start = System.nanoTime();
    sink = work.apply(turn);
    return (System.nanoTime() - start) / 1e3;
  }

  private static Race turns(
      IntFunction<Object> ours, IntFunction<Object> baseline, long nanos, int minTurns) {
    DoubleStream.Builder oursTimes = DoubleStream.builder();
    DoubleStream.Builder baselineTimes = DoubleStream.builder();
    long end = System.nanoTime() + nanos;
    for (int turn = 0; turn < minTurns || System.nanoTime() < end; turn++) {
      baselineTimes.add(micros(baseline, turn));
      oursTimes.add(micros(ours, turn));
    }
    return new Race(
        Report.median(oursTimes.build().toArray()), Report.median(baselineTimes.build().toArray()));
  }
}
