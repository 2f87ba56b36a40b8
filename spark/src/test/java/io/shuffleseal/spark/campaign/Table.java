package io.shuffleseal.spark.campaign;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Counts of outcomes, one row for each set of labels, shown as Markdown. */
final class Table<E extends Enum<E>> {
  private final E[] outcomes;
  private final String[] headings;
  private final Map<String, long[]> rows = new LinkedHashMap<>();

  Table(E[] outcomes, String... headings) {
    this.outcomes = outcomes;
    this.headings = headings;
  }

  void count(E outcome, String... labels) {
    long[] row = rows.computeIfAbsent(String.join(" | ", labels), key -> new long[outcomes.length]);
    row[outcome.ordinal()]++;
  }

  @Override
  public String toString() {
    Stream<String> counted =
        Stream.concat(Stream.of("tried"), Stream.of(outcomes).map(E::toString));
    StringBuilder text = new StringBuilder(line(Stream.of(headings), counted));
    text.append(
        line(
            Stream.of(headings).map(heading -> "---"),
            Stream.generate(() -> "---:").limit(outcomes.length + 1)));
    rows.forEach(
        (labels, counts) -> {
          LongStream cells =
              LongStream.concat(LongStream.of(Arrays.stream(counts).sum()), Arrays.stream(counts));
          text.append(
              line(Stream.of(labels), cells.mapToObj(n -> String.format(Locale.ROOT, "%,d", n))));
        });
    return text.toString();
  }

  private static String line(Stream<String> labels, Stream<String> cells) {
    return Stream.concat(labels, cells).collect(joining(" | ", "| ", " |\n"));
  }
}
