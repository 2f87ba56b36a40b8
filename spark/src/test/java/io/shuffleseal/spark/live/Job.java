package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;

/** A job with a shuffle to damage, and with rows that are known without Spark. */
public interface Job {
  /** The right rows, sorted. */
  List<String> expectedRows();

  /**
   * Runs everything up to the stage that reads the shuffle.
   *
   * @param beforePlanning called when all maps but the last have reported, at least, and before AQE
   *     or any reader has seen their statuses
   */
  Staged stage(App app, Consumer<Shuffle> beforePlanning);

  default Staged stage(App app) {
    return stage(app, shuffle -> {});
  }

  /** Whether its statuses are HighlyCompressedMapStatuses. */
  default boolean isHighlyCompressed() {
    return false;
  }

  /**
   * The same job, but the maps that a fault strikes lose their index files, and so have to rerun.
   */
  default Job withoutIndexFiles(Fault fault) {
    Job whole = this;
    int first = fault.victims == 1 ? Fault.VICTIM : 0;
    return new Job() {
      @Override
      public List<String> expectedRows() {
        return whole.expectedRows();
      }

      @Override
      public Staged stage(App app, Consumer<Shuffle> beforePlanning) {
        Consumer<Shuffle> loss =
            shuffle ->
                IntStream.range(first, first + fault.victims).forEach(shuffle::loseIndexFile);
        return whole.stage(app, loss.andThen(beforePlanning));
      }
    };
  }

  /** A job whose last stage can be run, any number of times. */
  final class Staged {
    public final Shuffle shuffle;
    public final JavaRDD<String> lastStage;

    /** For SQL, the final plan and the sizes that it was made from. */
    public final String plan;

    Staged(Shuffle shuffle, JavaRDD<String> lastStage, String plan) {
      this.shuffle = shuffle;
      this.lastStage = lastStage;
      this.plan = plan;
    }

    public List<String> rows() {
      return lastStage.collect().stream().sorted().collect(toList());
    }
  }
}
