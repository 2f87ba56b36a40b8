package io.shuffleseal.uniffle;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.RssShuffleManager;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.uniffle.client.impl.FailedBlockSendTracker;
import org.apache.uniffle.common.RemoteStorageInfo;
import org.apache.uniffle.common.ShuffleServerInfo;

/**
 * What we need of Uniffle's client beyond its API, in the forms of its releases 0.9 and of its
 * commit b1ac32ffe. Its bitmaps' class is named by reflection too, since each build shades it
 * differently.
 */
final class ClientInternals {
  static final String MANAGER = "org.apache.spark.shuffle.RssShuffleManager";
  static final String HANDLE = "org.apache.spark.shuffle.RssShuffleHandle";
  static final String READER = "org.apache.spark.shuffle.reader.RssShuffleReader";
  static final String WRITER = "org.apache.spark.shuffle.writer.RssShuffleWriter";
  private static final String WRITE_CLIENT = "org.apache.uniffle.client.api.ShuffleWriteClient";

  /** Finds one of the client's classes. */
  interface Classes {
    Class<?> named(String name) throws ClassNotFoundException;
  }

  private final Classes classes;
  private final List<String> missing = new ArrayList<>();
  private final Field readersShuffleId;
  private final Field readersBlocks;
  private final Field readersTasks;
  private final Method bitmapToArray;

  /** The array, or what has it as {@link #lengthsOfStats}. */
  private final Field writersLengths;

  private final Method lengthsOfStats;

  static ClientInternals ofInstalledClient() {
    return new ClientInternals(
        name -> Class.forName(name, false, ClientInternals.class.getClassLoader()));
  }

  /** Throws {@link UnsupportedOperationException}, naming all that is missing. */
  ClientInternals(Classes classes) {
    this.classes = classes;
    readersShuffleId = field(READER, "shuffleId");
    readersBlocks = field(READER, "partitionToExpectBlocks");
    readersTasks = field(READER, "taskIdBitmap");
    bitmapToArray = readersTasks == null ? null : method(readersTasks.getType(), "toArray");
    writersLengths = field(WRITER, "partitionLengths", "shuffleTaskStats");
    lengthsOfStats =
        writersLengths == null || writersLengths.getType() == long[].class
            ? null
            : method(writersLengths.getType(), "getPartitionLengths");
    field(MANAGER, "shuffleWriteClient");
    requireMethods();
    if (!missing.isEmpty()) {
      throw new UnsupportedOperationException(
          "shuffle-seal does not know this Uniffle client, which lacks: "
              + String.join("; ", missing)
              + ". It knows the releases 0.9 and commit b1ac32ffe.");
    }
  }

  /** An override of a method that has changed would silently never be called. */
  private void requireMethods() {
    Class<?> manager = type(MANAGER);
    Class<?> i = int.class;
    method(manager, "registerShuffle", i, ShuffleDependency.class);
    method(manager, "registerShuffleServers", String.class, i, Map.class, RemoteStorageInfo.class);
    method(manager, "getTaskAttemptIdForBlockId", i, i);
    method(manager, "getBlockIdsFailedSendTracker", String.class);
    method(manager, "getSparkConf");
    Class<?> handle = ShuffleHandle.class;
    Class<?> task = TaskContext.class;
    method(manager, "getWriter", handle, long.class, task, ShuffleWriteMetricsReporter.class);
    method(manager, "getReader", handle, i, i, i, i, task, ShuffleReadMetricsReporter.class);
    for (String getter :
        Arrays.asList("getShuffleId", "getPartitionToServers", "getRemoteStorage")) {
      method(type(HANDLE), getter);
    }
    method(
        type(WRITE_CLIENT),
        "getShuffleAssignments",
        String.class,
        i,
        i,
        i,
        Set.class,
        i,
        i,
        Set.class);
  }

  /** Points a reader that has not started at Uniffle's id of the shuffle. */
  void setShuffleId(ShuffleReader<?, ?> reader, int uniffleId) {
    reflect(
        () -> {
          readersShuffleId.setInt(reader, uniffleId);
          return null;
        });
  }

  /** The ids of the blocks that the servers have listed for a partition. */
  long[] listedBlocks(ShuffleReader<?, ?> reader, int partition) {
    return reflect(
        () ->
            (long[]) bitmapToArray.invoke(((Map<?, ?>) readersBlocks.get(reader)).get(partition)));
  }

  /** The task ids whose blocks the reader accepts, in ascending order. */
  long[] acceptedTasks(ShuffleReader<?, ?> reader) {
    return reflect(() -> (long[]) bitmapToArray.invoke(readersTasks.get(reader)));
  }

  /** The writer's own method of this name returns an empty array. */
  long[] partitionLengths(ShuffleWriter<?, ?> writer) {
    return reflect(
        () -> {
          Object holder = writersLengths.get(writer);
          return (long[]) (lengthsOfStats == null ? holder : lengthsOfStats.invoke(holder));
        });
  }

  /** The servers that have not taken a block of a task whose writer has not stopped. */
  List<String> refusingServers(RssShuffleManager manager, TaskContext task) {
    FailedBlockSendTracker failed =
        manager.getBlockIdsFailedSendTracker(task.taskAttemptId() + "_" + task.attemptNumber());
    return failed == null
        ? Collections.emptyList()
        : failed.getFaultyShuffleServers().stream()
            .map(ShuffleServerInfo::getId)
            .collect(Collectors.toList());
  }

  private Class<?> type(String name) {
    try {
      return classes.named(name);
    } catch (ClassNotFoundException e) {
      noteMissing("the class " + name);
      return null;
    }
  }

  private Field field(String owner, String... names) {
    for (Class<?> type = type(owner); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (Arrays.asList(names).contains(field.getName())) {
          field.setAccessible(true);
          return field;
        }
      }
    }
    noteMissing("the field " + owner + "." + String.join(" or ", names));
    return null;
  }

  private Method method(Class<?> owner, String name, Class<?>... parameters) {
    for (Class<?> type = owner; type != null; type = type.getSuperclass()) {
      for (Method method : type.getDeclaredMethods()) {
        if (method.getName().equals(name)
            && Arrays.equals(method.getParameterTypes(), parameters)) {
          return method;
        }
      }
    }
    if (owner != null) {
      noteMissing(
          Arrays.stream(parameters)
              .map(Class::getSimpleName)
              .collect(
                  Collectors.joining(
                      ", ", "the method " + owner.getName() + "." + name + "(", ")")));
    }
    return null;
  }

  private void noteMissing(String what) {
    if (!missing.contains(what)) {
      missing.add(what);
    }
  }

  private interface Access<T> {
    T run() throws ReflectiveOperationException;
  }

  private static <T> T reflect(Access<T> access) {
    try {
      return access.run();
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("shuffle-seal cannot reach into Uniffle's client", e);
    }
  }
}
