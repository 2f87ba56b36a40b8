package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.internal.status.Internals;
import java.io.File;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.MapOutputTracker;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.ShuffleStatus;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.rdd.RDD;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.ShuffleOutputStatus;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleDataBlockId;
import org.apache.spark.storage.ShuffleIndexBlockId;
import scala.Option;
import scala.Tuple2;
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

  void register(int mapIndex, MapStatus status) {
    register(app, id, mapIndex, status);
  }

  /** By reflection, since the method's return type depends on the release. */
  static void register(App app, int shuffleId, int mapIndex, MapStatus status) {
    try {
      MapOutputTrackerMaster.class
          .getMethod("registerMapOutput", int.class, int.class, MapStatus.class)
          .invoke(app.tracker(), shuffleId, mapIndex, status);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The bytes that executors get, which Spark makes now unless it has them. */
  byte[] serialized() {
    return record()
        .serializedMapStatus(
            app.tracker().broadcastManager(), false, broadcastFrom(), app.spark.getConf());
  }

  private int broadcastFrom() {
    return (int)
        app.spark.getConf().getSizeAsBytes("spark.shuffle.mapOutput.minSizeForBroadcast", "512k");
  }

  /** Puts other statuses into the serialized cache. */
  void serveInstead(ShuffleOutputStatus[] others) {
    Tuple2<byte[], Broadcast<byte[][]>> served =
        MapOutputTracker.serializeOutputStatuses(
            others, app.tracker().broadcastManager(), false, broadcastFrom(), app.spark.getConf());
    record().invalidateSerializedMapOutputStatusCache();
    Internals.set(record(), "cachedSerializedMapStatus", served._1());
    record().cachedSerializedBroadcast_$eq(served._2());
  }

  /** The latest shuffle that Spark has registered. */
  public static Shuffle latest(App app, int partitions) {
    int id = app.spark.sc().newShuffleId();
    while (!app.tracker().containsShuffle(id)) {
      id--;
    }
    return new Shuffle(app, id, partitions);
  }

  public Path indexFile(int mapIndex) {
    return file(new ShuffleIndexBlockId(id, statuses()[mapIndex].mapId(), 0));
  }

  public Path dataFile(int mapIndex) {
    return file(new ShuffleDataBlockId(id, statuses()[mapIndex].mapId(), 0));
  }

  void loseIndexFile(int mapIndex) {
    assertTrue(indexFile(mapIndex).toFile().delete());
  }

  /** The latest, since the executors of earlier applications may have left files of that name. */
  static Path file(BlockId block) {
    return file(block.name());
  }

  static Path file(String name) {
    return localFiles()
        .filter(file -> file.getName().equals(name))
        .max(Comparator.comparingLong(File::lastModified))
        .get()
        .toPath();
  }

  /** Of all executors, which have their folders below this JVM's temporary one. */
  public static Stream<File> localFiles() {
    return filesBelow(new File(System.getProperty("java.io.tmpdir")));
  }

  /** Unlike Files.walk, this puts up with folders that vanish meanwhile. */
  static Stream<File> filesBelow(File file) {
    File[] inside = file.listFiles();
    return inside == null ? Stream.of(file) : Arrays.stream(inside).flatMap(Shuffle::filesBelow);
  }

  /** How many maps have had their output replaced since this object was made. */
  public long rerunMaps() {
    MapStatus[] now = statuses();
    return IntStream.range(0, now.length)
        .filter(map -> originalMapIds[map] != null && now[map].mapId() != originalMapIds[map])
        .count();
  }
}
