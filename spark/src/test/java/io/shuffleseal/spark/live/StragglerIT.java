package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import scala.Tuple2;

/** A task that has read a map's first attempt ends only after that map has been rerun. */
class StragglerIT {
  private static final List<String> IDS =
      IntStream.range(0, 800).mapToObj(String::valueOf).sorted().collect(toList());

  @ParameterizedTest
  @CsvSource({"false, false", "false, true", "true, false", "true, true"})
  void itsResultIsNotMixedWithTheReruns(boolean hasPlugin, boolean writesShuffle) {
    try (App app = new App(hasPlugin ? App.withPlugin(App.local()) : App.local())) {
      JavaRDD<String> reader = readerWithAStraggler(app, writesShuffle);
      JavaRDD<String> job = writesShuffle ? Rows.shuffledAgain(reader) : reader;
      if (!hasPlugin) {
        assertNotEquals(IDS, Rows.sorted(job));
      } else if (writesShuffle) {
        assertEquals(IDS, Rows.sorted(job));
      } else {
        BadBlocks.assertSays(
            assertThrows(SparkException.class, job::count).getMessage(),
            "has finished with the earlier attempt");
      }
    }
  }

  /**
   * Task 0 reads, and then hangs while task 1 has a map rerun. It ends just when Spark would keep
   * its result: of a job's last stage Spark keeps the first, and of a map the last.
   */
  private static JavaRDD<String> readerWithAStraggler(App app, boolean writesShuffle) {
    JavaRDD<String> ids =
        LossyJobs.unorderedIds(app, 800, 4)
            .mapToPair(id -> new Tuple2<>(new Random().nextInt(99), String.valueOf(id)))
            .partitionBy(new HashPartitioner(4))
            .values();
    ids.count();
    int shuffleId = Shuffle.latest(app, 4).id;
    Gate hasRead = new Gate(1);
    Gate retryHasRead = new Gate(1);
    Gate stragglerHasEnded = new Gate(1);
    Gate retryHasEnded = new Gate(1);
    app.drainEvents();
    app.spark
        .sc()
        .addSparkListener(
            new SparkListener() {
              @Override
              public void onTaskEnd(SparkListenerTaskEnd event) {
                if (retryHasRead.isOpen() && event.taskInfo().index() == 0) {
                  (event.stageAttemptId() == 0 ? stragglerHasEnded : retryHasEnded).countDown();
                }
              }
            });
    return ids.coalesce(4)
        .mapPartitionsWithIndex(
            (index, rows) -> {
              boolean isRetry = TaskContext.get().stageAttemptNumber() > 0;
              if (!isRetry && index > 0) {
                hasRead.await();
                Saboteur.loseMap(shuffleId, Fault.VICTIM);
              }
              List<String> all = new ArrayList<>();
              rows.forEachRemaining(all::add);
              if (index == 0 && !isRetry) {
                hasRead.countDown();
                (writesShuffle ? retryHasEnded : retryHasRead).await();
              } else if (isRetry && index == 0) {
                retryHasRead.countDown();
              }
              if (isRetry && index == (writesShuffle ? 3 : 0)) {
                stragglerHasEnded.await();
              }
              return all.iterator();
            },
            true);
  }
}
