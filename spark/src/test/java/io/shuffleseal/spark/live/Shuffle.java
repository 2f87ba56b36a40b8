package io.shuffleseal.spark.live;

import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.ShuffleStatus;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.scheduler.MapStatus;
import scala.Option;
import scala.collection.immutable.$colon$colon;
import scala.collection.immutable.Nil$;

/** A shuffle as the driver has it. */
public final class Shuffle {
  public final App app;
  public final int id;
  public final int partitions;
  private final Long[] originalMapIds;

  private Shuffle(App app, int id, int partitions) {
    this.app = app;
    this.id = id;
    this.partitions = partitions;
    this.originalMapIds =
        Arrays.stream(statuses()).map(s -> s == null ? null : s.mapId()).toArray(Long[]::new);
  }

  /**
   * Of the few shuffles made since {@code earlierId}, the first with so many maps and outputs.
   * Spark numbers a chain of shuffles from its end.
   */
  static Optional<Shuffle> find(App app, int earlierId, int maps, int outputs, int partitions) {
    for (int id = earlierId + 1; id <= earlierId + 3; id++) {
      Option<ShuffleStatus> shuffle = app.tracker().shuffleStatuses().get(id);
      if (shuffle.isDefined()
          && shuffle.get().mapStatuses().length == maps
          && shuffle.get().numAvailableMapOutputs() == outputs) {
        return Optional.of(new Shuffle(app, id, partitions));
      }
    }
    return Optional.empty();
  }

  /** The type that {@code dependencies} returns differs between Scala releases. */
  public static ShuffleDependency<?, ?, ?> dependencyOf(JavaPairRDD<?, ?> shuffled) {
    try {
      Object dependencies = RDD.class.getMethod("dependencies").invoke(shuffled.rdd());
      return (ShuffleDependency<?, ?, ?>) ((scala.collection.Iterable<?>) dependencies).head();
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /** A list that serves as a {@code Seq} in either Scala release. */
  @SuppressWarnings("unchecked")
  public static <T> Object seqOf(T only) {
    return new $colon$colon<>(only, (scala.collection.immutable.List<T>) (Object) Nil$.MODULE$);
  }

  public ShuffleStatus record() {
    return app.tracker().shuffleStatuses().get(id).get();
  }

  /** The driver's own array. */
  public MapStatus[] statuses() {
    return record().mapStatuses();
  }

  /** How many maps have had their output replaced since this object was made. */
  public long rerunMaps() {
    MapStatus[] now = statuses();
    return IntStream.range(0, now.length)
        .filter(map -> originalMapIds[map] != null && now[map].mapId() != originalMapIds[map])
        .count();
  }
}
