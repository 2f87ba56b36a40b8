package io.shuffleseal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the checksum's benchmarks, and writes java.tsv and java-extra.tsv to the given folder. */
public final class ChecksumReport {
  private static final int FRESH_JVMS = 5;
  private static final int GRID_ROUNDS = 3;

  private final List<String> grid =
      new ArrayList<>(Arrays.asList("method\tpartitions\tdensity\tns"));
  private final List<String> extra = new ArrayList<>(Arrays.asList("what\tvalue\tunit"));

  private ChecksumReport() {}

  public static void main(String[] arguments) throws Exception {
    Path folder = Files.createDirectories(Paths.get(arguments[0]));
    ChecksumReport report = new ChecksumReport();
    report.measureGrid();
    report.measureBreakEven();
    report.measureBatches();
    report.measureFreshJvms("jni", "-Dshuffleseal.native=require");
    report.measureFreshJvms("fallback", "-Dshuffleseal.native=off");
    Files.write(folder.resolve("java.tsv"), report.grid);
    Files.write(folder.resolve("java-extra.tsv"), report.extra);
  }

  private void measureGrid() throws RunnerException {
    Map<String, Double> cells = new LinkedHashMap<>();
    for (int round = 0; round < GRID_ROUNDS; round++) {
      for (RunResult result : jmh(GridBenchmark.class)) {
        BenchmarkParams cell = result.getParams();
        String name =
            String.join(
                "\t", method(result), cell.getParam("partitions"), cell.getParam("density"));
        cells.merge(name, best(result), Math::min);
      }
    }
    cells.forEach((name, ns) -> grid.add(name + "\t" + figure(ns)));
  }

  private void measureBreakEven() throws RunnerException {
    for (RunResult result : jmh(BreakEvenBenchmark.class)) {
      BenchmarkParams cell = result.getParams();
      String source = cell.getParam("source").toLowerCase(Locale.ROOT).replace('_', ' ');
      addExtra(
          source + " of " + cell.getParam("partitions") + " partitions, " + method(result),
          best(result),
          "ns");
    }
  }

  private void measureBatches() throws RunnerException {
    for (RunResult result : jmh(BatchBenchmark.class)) {
      String partitions = result.getParams().getParam("partitions");
      addExtra(
          "each of 1000 scattered statuses of " + partitions + " partitions, " + method(result),
          best(result),
          "ns");
    }
  }

  private void measureFreshJvms(String method, String mode)
      throws IOException, InterruptedException {
    double[] calls = medians(FirstCall.class, mode);
    addExtra("first call in a new JVM, " + method, calls[0], "ms");
    addExtra("second call in a new JVM, " + method, calls[1], "ms");
    // A small young generation, so that collections are frequent and short.
    double[] stall =
        medians(
            PinStall.class, mode, "-XX:+UseSerialGC", "-Xms512m", "-Xmn16m", "-XX:+AlwaysPreTouch");
    addExtra("longest allocation stall without a checksum, " + method, stall[0], "ms");
    addExtra("longest allocation stall at 2^24 partitions, " + method, stall[1], "ms");
    addExtra("whole checksum of 2^24 partitions, " + method, stall[2], "ms");
  }

  private void addExtra(String what, double value, String unit) {
    extra.add(String.join("\t", what, figure(value), unit));
  }

  /** Each cell has a JVM of its own, so that no cell shapes the compiled code of another. */
  private static Collection<RunResult> jmh(Class<?> benchmark) throws RunnerException {
    System.out.println("Running " + benchmark.getSimpleName());
    return new Runner(
            new OptionsBuilder()
                .include(benchmark.getName())
                .mode(Mode.AverageTime)
                .timeUnit(TimeUnit.NANOSECONDS)
                .forks(1)
                .warmupIterations(3)
                .warmupTime(TimeValue.milliseconds(150))
                .measurementIterations(50)
                .measurementTime(TimeValue.milliseconds(3))
                .jvmArgs("-XX:+UseSerialGC", "-Xmn32m")
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build())
        .run();
  }

  /** The median of each number that a program prints, over several JVMs. */
  private static double[] medians(Class<?> main, String... flags)
      throws IOException, InterruptedException {
    double[][] runs = new double[FRESH_JVMS][];
    for (int run = 0; run < FRESH_JVMS; run++) {
      runs[run] = java(main, flags);
    }
    double[] medians = new double[runs[0].length];
    Arrays.setAll(
        medians,
        i -> Arrays.stream(runs).mapToDouble(run -> run[i]).sorted().toArray()[FRESH_JVMS / 2]);
    return medians;
  }

  /** Runs a program in a new JVM, and returns the numbers that it prints. */
  private static double[] java(Class<?> main, String... flags)
      throws IOException, InterruptedException {
    ProcessBuilder java =
        new ProcessBuilder(Paths.get(System.getProperty("java.home"), "bin", "java").toString());
    java.command().addAll(Arrays.asList(flags));
    java.command()
        .addAll(Arrays.asList("-cp", System.getProperty("java.class.path"), main.getName()));
    Process process = java.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    try (BufferedReader out =
        new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8))) {
      double[] numbers = out.lines().mapToDouble(Double::parseDouble).toArray();
      if (process.waitFor() != 0) {
        throw new IOException(main.getName() + " failed");
      }
      return numbers;
    }
  }

  private static String method(RunResult result) {
    return result.getPrimaryResult().getLabel();
  }

  /** A neighbour on a shared core can only ever slow an iteration down. */
  private static double best(RunResult result) {
    return result.getPrimaryResult().getStatistics().getMin();
  }

  private static String figure(double value) {
    return String.format(Locale.ROOT, "%.2f", value);
  }
}
