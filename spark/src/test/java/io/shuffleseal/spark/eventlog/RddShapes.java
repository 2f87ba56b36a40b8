package io.shuffleseal.spark.eventlog;

import static java.util.stream.Collectors.toList;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.Fault;
import io.shuffleseal.spark.live.Shuffle;
import java.util.Collections;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** As {@link SqlShapes}, for RDDs: 8,000 pairs with 100 keys, in four maps. */
final class RddShapes {
  private static final HashPartitioner FOUR = new HashPartitioner(4);

  private final JavaSparkContext spark;

  RddShapes(JavaSparkContext spark) {
    this.spark = spark;
  }

  void runAll() {
    plain();
    shape("rdd combine", pairs -> pairs.reduceByKey(Long::sum, 4).collect());
    shape("rdd repartition", pairs -> pairs.repartition(3).count());
    shape("rdd take", pairs -> pairs.partitionBy(FOUR).take(10));
    shape("rdd take of one partition", pairs -> pairs.repartition(1).take(10));
    shape("rdd take of groups", pairs -> pairs.groupByKey(1).take(1));
    shape("rdd sort", pairs -> pairs.partitionBy(FOUR).mapToPair(Tuple2::swap).sortByKey().count());
    shape("rdd cogroup", pairs -> pairs.cogroup(pairs(Mishap.NONE), 4).count());
    shape("rdd self-cogroup", pairs -> pairs.cogroup(pairs, 4).count());
    shape("rdd lookup", pairs -> pairs.groupByKey(4).lookup(7L));
    shape(
        "rdd mapPartitions",
        pairs ->
            pairs
                .partitionBy(FOUR)
                .mapPartitions(rows -> Collections.singleton(rows.next()).iterator())
                .count());
    shape(
        "rdd reuse",
        pairs -> {
          JavaPairRDD<Long, Long> dealt = pairs.partitionBy(FOUR);
          dealt.union(dealt).count();
        });
    shape(
        "rdd cartesian",
        pairs -> {
          JavaPairRDD<Long, Long> sums = pairs.reduceByKey(Long::sum, 2);
          sums.cartesian(sums).count();
        });
    shape(
        "rdd two shuffles again",
        pairs -> {
          JavaPairRDD<Long, Long> dealt = pairs.partitionBy(FOUR);
          JavaPairRDD<Long, Long> sums = pairs.reduceByKey(Long::sum, 4);
          for (int round = 0; round < 2; round++) {
            dealt.count();
            sums.count();
          }
        });
    shape(
        "rdd cache",
        pairs -> {
          JavaPairRDD<Long, Long> cached = pairs.partitionBy(FOUR).mapValues(v -> v + 1).cache();
          cached.count();
          cached.count();
        });
    shape(
        "rdd partly cached",
        pairs -> {
          JavaPairRDD<Long, Long> cached = pairs.partitionBy(FOUR).cache();
          cached.first();
          cached.count();
        });
    shape(
        "rdd stage retry",
        pairs -> pairs.partitionBy(FOUR).filter(it -> Mishap.LOST_INDEX.at(it._2, 7001)).count());
  }

  void plain() {
    shape("rdd plain", pairs -> pairs.partitionBy(FOUR).count());
  }

  /**
   * On a cluster, where Spark would notice an empty file. So the loss is that of a damaged status.
   */
  void speculation() {
    for (String name : new String[] {"speculation", "lossy speculation"}) {
      spark.setJobDescription("maps of " + name);
      JavaPairRDD<Long, Long> dealt = pairs(Mishap.NONE).partitionBy(FOUR);
      dealt.coalesce(1).foreachPartition(unread -> {});
      if (name.startsWith("lossy")) {
        int shuffle = Shuffle.dependencyOf(dealt).shuffleId();
        Fault.BLOCK_EMPTIED.apply(
            App.activeTracker().shuffleStatuses().apply(shuffle).mapStatuses(), 4);
      }
      spark.setJobDescription(name);
      dealt.filter(it -> Mishap.STRAGGLE.at(it._2, 7001)).count();
    }
  }

  /** Tasks that end faster than their events are logged. */
  void burst() {
    spark.setJobDescription("burst");
    for (int round = 0; round < 20; round++) {
      pairs(Mishap.NONE).repartition(12).repartition(12).count();
    }
  }

  private JavaPairRDD<Long, Long> pairs(Mishap mishap) {
    return spark
        .parallelize(LongStream.range(0, 8000).boxed().collect(toList()), 4)
        .filter(row -> mishap.at(row, 0))
        .mapToPair(row -> new Tuple2<>(row % 100, row));
  }

  private void shape(String name, Consumer<JavaPairRDD<Long, Long>> action) {
    spark.setJobDescription(name);
    action.accept(pairs(Mishap.NONE));
    spark.setJobDescription("lossy " + name);
    action.accept(pairs(Mishap.LOSS));
  }
}
