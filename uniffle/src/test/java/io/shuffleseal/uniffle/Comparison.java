package io.shuffleseal.uniffle;

import io.shuffleseal.uniffle.cluster.Cluster;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Prints what each scenario does under Uniffle's own manager and under ours, as Markdown. */
public final class Comparison {
  private Comparison() {}

  public static void main(String[] arguments) {
    Map<String, List<String>> rows = new LinkedHashMap<>();
    for (Bed.Shape shape : Bed.Shape.values()) {
      List<Scenario> scenarios = Scenario.of(shape);
      for (String manager :
          scenarios.isEmpty() ? new String[0] : new String[] {Bed.STOCK, Bed.SEALED}) {
        try (Cluster cluster = Cluster.start(Bed.SERVERS);
            Bed bed = new Bed(cluster, manager, shape)) {
          for (Scenario scenario : scenarios) {
            if (scenario != scenarios.get(0)) {
              bed.reset();
            }
            rows.computeIfAbsent(scenario.name, name -> new ArrayList<>())
                .add(scenario.outcome(bed));
          }
        }
      }
    }
    System.out.printf("| Fault | Stock Uniffle | With shuffle-seal |%n| --- | --- | --- |%n");
    rows.forEach(
        (name, outcomes) -> System.out.printf("| %s | %s |%n", name, String.join(" | ", outcomes)));
    if (rows.values().stream().anyMatch(outcomes -> !outcomes.get(1).equals("right"))) {
      throw new AssertionError("A job did not end with the right rows");
    }
  }
}
