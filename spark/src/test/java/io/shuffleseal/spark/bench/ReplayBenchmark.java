package io.shuffleseal.spark.bench;

import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.spark.scheduler.ReplayListenerBus;

/**
 * Prints the CPU seconds in which Spark replays a plain event log, at best of three. There is no
 * listener, and neither the JVM's start nor its other threads count, so a history server is slower.
 */
public final class ReplayBenchmark {
  private ReplayBenchmark() {}

  public static void main(String[] arguments) throws IOException {
    long best = Long.MAX_VALUE;
    for (int run = 0; run < 3; run++) {
      long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
      try (InputStream log = Files.newInputStream(Paths.get(arguments[0]))) {
        ReplayListenerBus bus = new ReplayListenerBus();
        if (!bus.replay(log, arguments[0], false, bus.replay$default$4())) {
          throw new AssertionError("Spark gave up on the log");
        }
      }
      best = Math.min(best, ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start);
    }
    System.out.println(best / 1e9);
  }
}
