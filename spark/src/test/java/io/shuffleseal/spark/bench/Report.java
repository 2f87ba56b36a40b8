package io.shuffleseal.spark.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** A table of figures, shown as it grows and then saved as TSV. */
final class Report {
  private final List<String> rows = new ArrayList<>();

  Report() {
    add("what\tcase\tours\tbaseline\tunit\tratio\tnote");
  }

  void row(String what, String label, double ours, double baseline, String unit, String note) {
    add(
        String.format(
            Locale.ROOT,
            "%s\t%s\t%.3f\t%.3f\t%s\t%.3g\t%s",
            what,
            label,
            ours,
            baseline,
            unit,
            ours / baseline,
            note));
  }

  void save(Path file) throws IOException {
    Files.createDirectories(file.toAbsolutePath().getParent());
    Files.write(file, rows);
  }

  static double median(double[] samples) {
    double[] sorted = samples.clone();
    Arrays.sort(sorted);
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }

  private void add(String row) {
    rows.add(row);
    System.out.println(row);
  }
}
