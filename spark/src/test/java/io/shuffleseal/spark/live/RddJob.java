package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import scala.Tuple2;

/**
 * Shuffles the numbers below a bound. To be quick, it fills only {@value #FILLED} evenly spaced
 * partitions and reads them all in {@value #TASKS} tasks. Map 0 has nothing for partition 0, so
 * that its sizes differ from the others'.
 */
public final class RddJob implements Job {
  public static final int TASKS = 4;
  private static final int FILLED = 10;

  public static final RddJob COMPRESSED = new RddJob(6, 200, 600);
  public static final RddJob HIGHLY_COMPRESSED = new RddJob(6, 2100, 600);

  /** Deals out rows in the order of an earlier shuffle, which a rerun need not repeat. */
  public static final RddJob INDETERMINATE = new RddJob(6, 8, 600, true);

  public final int maps;
  public final int partitions;
  private final int rows;
  private final boolean indeterminate;

  public RddJob(int maps, int partitions, int rows) {
    this(maps, partitions, rows, false);
  }

  private RddJob(int maps, int partitions, int rows, boolean indeterminate) {
    this.maps = maps;
    this.partitions = partitions;
    this.rows = rows;
    this.indeterminate = indeterminate;
  }

  @Override
  public List<String> expectedRows() {
    return IntStream.range(0, rows).mapToObj(String::valueOf).sorted().collect(toList());
  }

  @Override
  public boolean isHighlyCompressed() {
    return partitions > 2000;
  }

  @Override
  public Staged stage(App app, Consumer<Shuffle> beforePlanning) {
    int earlierId = app.spark.sc().newShuffleId();
    JavaRDD<String> lastStage = shuffled(app).coalesce(TASKS);
    // A coalesced partition builds no reader until its first row is asked for.
    lastStage.foreachPartition(unread -> {});
    Shuffle shuffle = Shuffle.find(app, earlierId, maps, maps, partitions).get();
    beforePlanning.accept(shuffle);
    return new Staged(shuffle, lastStage, "");
  }

  private JavaRDD<String> shuffled(App app) {
    int firstOfMapOne = rows / maps;
    int spacing = Math.max(1, partitions / FILLED);
    JavaPairRDD<Integer, String> keyed =
        app.spark
            .parallelize(IntStream.range(0, rows).boxed().collect(toList()), maps)
            .mapToPair(
                row -> {
                  int slot = row < firstOfMapOne ? Math.max(1, row % FILLED) : row % FILLED;
                  return new Tuple2<>(slot * spacing, String.valueOf(row));
                });
    return indeterminate
        ? keyed.partitionBy(new HashPartitioner(maps)).values().repartition(partitions)
        : keyed.partitionBy(new HashPartitioner(partitions)).values();
  }

  @Override
  public String toString() {
    return (indeterminate ? "indeterminate RDD" : "RDD") + " with " + partitions + " partitions";
  }
}
