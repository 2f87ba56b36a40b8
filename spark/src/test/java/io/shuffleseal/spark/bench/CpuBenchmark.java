package io.shuffleseal.spark.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The CPU time that the plugin adds to jobs that only shuffle. Stock Spark and the plugin each have
 * a JVM, and run each short job in turns, so that a noisy neighbour slows both alike. One JVM's
 * compiled code can be a few percent faster than another's, so all are started anew several times.
 */
public final class CpuBenchmark {
  private static final int WARM_UP_TURNS = 4;
  private static final int TURNS = 10;

  /** A JVM that runs {@link CpuJobs}. */
  private static final class Worker implements AutoCloseable {
    final CpuJobs.Mode mode;
    private final Process process;
    private final BufferedReader answers;
    private final PrintStream orders;

    Worker(CpuJobs.Mode mode, String engine) throws IOException {
      this.mode = mode;
      process =
          new ProcessBuilder(
                  System.getenv("SPARK_HOME") + "/bin/spark-submit",
                  "--jars=lib/shuffle-seal-spark.jar",
                  "--class=" + CpuJobs.class.getName(),
                  "--driver-memory=3g",
                  "--driver-java-options=-XX:+UseSerialGC -Xms3g -XX:+AlwaysPreTouch",
                  "lib/shuffle-seal-spark-tests.jar",
                  mode.name(),
                  engine)
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      answers =
          new BufferedReader(
              new InputStreamReader(process.getInputStream(), StandardCharsets.UTF_8));
      orders = new PrintStream(process.getOutputStream(), true, "UTF-8");
    }

    /** Returns the milliseconds and the bytes. */
    double[] run(String job) throws IOException {
      orders.println(job);
      return Arrays.stream(answers.readLine().split(" ", -1))
          .mapToDouble(Double::parseDouble)
          .toArray();
    }

    @Override
    public void close() {
      orders.close();
      try {
        process.waitFor();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** By job and mode: the median of each start's percentages, or for stock Spark of its times. */
  private final Map<String, List<Double>> medians = new HashMap<>();

  private final Map<String, Double> bytes = new HashMap<>();

  private CpuBenchmark() {}

  /** Takes the number of starts, then "spark" or "comet", and then perhaps a pattern of jobs. */
  public static void main(String[] arguments) throws IOException {
    List<String> jobs = new ArrayList<>(new CpuJobs(arguments[1].equals("comet")).jobs.keySet());
    jobs.removeIf(job -> arguments.length > 2 && !job.matches(arguments[2]));
    CpuBenchmark benchmark = new CpuBenchmark();
    for (int start = 0; start < Integer.parseInt(arguments[0]); start++) {
      try (Worker stock = new Worker(CpuJobs.Mode.STOCK, arguments[1]);
          Worker plugin = new Worker(CpuJobs.Mode.DEFAULTS, arguments[1])) {
        for (String job : jobs) {
          benchmark.measure(job, stock, plugin);
        }
      }
    }
    System.out.println("job | stock Spark | added CPU time | in each start | added bytes");
    jobs.stream().map(benchmark::row).forEach(System.out::println);
  }

  private void measure(String job, Worker stock, Worker plugin) throws IOException {
    double[] millis = new double[TURNS];
    double[] added = new double[TURNS];
    for (int turn = -WARM_UP_TURNS; turn < TURNS; turn++) {
      boolean isStockFirst = turn % 2 == 0;
      double[] first = (isStockFirst ? stock : plugin).run(job);
      double[] second = (isStockFirst ? plugin : stock).run(job);
      double[] without = isStockFirst ? first : second;
      double[] with = isStockFirst ? second : first;
      millis[Math.max(0, turn)] = without[0];
      added[Math.max(0, turn)] = 100 * with[0] / without[0] - 100;
      bytes.put(job, 100 * with[1] / without[1] - 100);
    }
    medians.computeIfAbsent(job + stock.mode, any -> new ArrayList<>()).add(Report.median(millis));
    medians.computeIfAbsent(job + plugin.mode, any -> new ArrayList<>()).add(Report.median(added));
    System.err.println(row(job));
  }

  private String row(String job) {
    List<Double> added = medians.get(job + CpuJobs.Mode.DEFAULTS);
    return String.format(
        "%s | %,.0f ms | %+.1f%% | %s | %+.2f%%",
        job,
        medianOf(medians.get(job + CpuJobs.Mode.STOCK)),
        medianOf(added),
        added.stream().map(each -> String.format("%+.1f", each)).collect(Collectors.joining(" ")),
        bytes.get(job));
  }

  private static double medianOf(List<Double> values) {
    return Report.median(values.stream().mapToDouble(Double::doubleValue).toArray());
  }
}
