package io.shuffleseal.rig;

import java.util.List;
import java.util.stream.IntStream;
import scala.Tuple2;

/** The job's input. Every row is different, so a lost or doubled one shows. */
final class Rows {
  static final int MAPS = 6;
  static final int PARTITIONS = 6;
  static final int PER_MAP = 700;

  /** The first row after a map's middle, at which every block so far is full and pushed. */
  static final int SECOND_HALF = 360;

  private Rows() {}

  /**
   * A row, keyed by its partition. Map 0 writes to partition 0 alone, so it has empty blocks, and
   * can go on writing whatever happens to the other partitions' servers.
   */
  static Tuple2<Integer, String> row(int map, int number) {
    return new Tuple2<>(map == 0 ? 0 : number % PARTITIONS, "map " + map + " row " + number);
  }

  /** A row as a reducer returns it. */
  static String delivered(int reducer, String value) {
    return "reducer " + reducer + ": " + value;
  }

  /**
   * What the reducers must return for a map's rows from {@code first} on, worked out without Spark.
   */
  static List<String> expected(int map, int first) {
    return IntStream.range(first, PER_MAP)
        .mapToObj(number -> row(map, number))
        .map(row -> delivered(row._1(), row._2()))
        .sorted()
        .toList();
  }

  static List<String> expected() {
    return IntStream.range(0, MAPS)
        .boxed()
        .flatMap(map -> expected(map, 0).stream())
        .sorted()
        .toList();
  }
}
