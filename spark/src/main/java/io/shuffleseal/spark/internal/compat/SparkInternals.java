package io.shuffleseal.spark.internal.compat;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.ShuffleStatus;
import org.apache.spark.SparkEnv;
import org.apache.spark.shuffle.ShuffleManager;
import scala.Function1;

/** Spark's private fields, outside the map statuses themselves. */
public final class SparkInternals {
  static final PrivateField WRITE_LOCK = new PrivateField(ShuffleStatus.class, "writeLock");
  static final PrivateField SERIALIZED_STATUSES =
      new PrivateField(ShuffleStatus.class, "cachedSerializedMapStatus");
  private static final PrivateField MAPS =
      new PrivateField(ShuffleDependency.class, "numPartitions");

  private SparkInternals() {}

  /** Throws {@link UnsupportedOperationException}, naming what is missing, on an unknown Spark. */
  public static void check() {
    WRITE_LOCK.require();
    SERIALIZED_STATUSES.require();
    MAPS.require();
    requireMethod(
        MapOutputTrackerMaster.class, HookedShuffleStatus.PLANNER, ShuffleDependency.class);
    // An override of a method that has changed would silently never be called.
    requireMethod(ShuffleStatus.class, "withMapStatuses", Function1.class);
  }

  @SuppressWarnings("ReturnValueIgnored") // Only its existence matters.
  private static void requireMethod(Class<?> owner, String name, Class<?>... parameters) {
    try {
      owner.getMethod(name, parameters);
    } catch (NoSuchMethodException e) {
      throw new UnsupportedOperationException("it has no method " + e.getMessage(), e);
    }
  }

  /** The number of maps. On an executor the dependency no longer has its RDD to ask. */
  public static int mapCount(ShuffleDependency<?, ?, ?> dependency) {
    return (Integer) MAPS.get(dependency);
  }

  /** Spark 3.5 creates its shuffle manager before any plugin can choose one. */
  public static void replaceShuffleManager(SparkEnv env, ShuffleManager manager) {
    new PrivateField(SparkEnv.class, "shuffleManager").set(env, manager);
  }

  static void copyFields(ShuffleStatus from, ShuffleStatus to) {
    for (Field declared : ShuffleStatus.class.getDeclaredFields()) {
      if (!Modifier.isStatic(declared.getModifiers())) {
        PrivateField field = new PrivateField(ShuffleStatus.class, declared.getName());
        field.set(to, field.get(from));
      }
    }
  }
}
