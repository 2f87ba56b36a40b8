package io.shuffleseal.spark.internal.compat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.spark.MapOutputTracker;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleStatus;
import org.apache.spark.SparkConf;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.broadcast.BroadcastManager;
import org.apache.spark.scheduler.MapStatus;
import org.objenesis.ObjenesisHelper;
import org.slf4j.LoggerFactory;
import scala.Function1;
import scala.Option;

/**
 * The driver's record of one shuffle, with a hook on the statuses that AQE plans from, and with the
 * atomic edits that recovery needs.
 *
 * @param <H> the hook, which lives exactly as long as Spark keeps the shuffle
 */
public final class HookedShuffleStatus<H extends UnaryOperator<MapStatus[]>> extends ShuffleStatus {
  static final String PLANNER = "getStatistics";

  /** Each call site passes a lambda of its own class, so one look at the stack settles it. */
  private static final Map<Class<?>, Boolean> IS_PLANNER = new ConcurrentHashMap<>();

  private H hook;
  private Lock editLock;
  private List<Broadcast<?>> retiredBroadcasts;

  /** Never runs: the superclass's constructor differs between releases. */
  private HookedShuffleStatus() {
    super(0, 0);
  }

  /**
   * Takes the place of Spark's record of a shuffle, unless it is already hooked or not registered.
   */
  public static synchronized <H extends UnaryOperator<MapStatus[]>> void install(
      MapOutputTrackerMaster tracker, int shuffleId, Function<HookedShuffleStatus<H>, H> newHook) {
    Option<ShuffleStatus> registered = tracker.shuffleStatuses().get(shuffleId);
    if (registered.isEmpty() || registered.get() instanceof HookedShuffleStatus) {
      return;
    }
    ShuffleStatus stock = registered.get();
    @SuppressWarnings("unchecked")
    HookedShuffleStatus<H> hooked = ObjenesisHelper.newInstance(HookedShuffleStatus.class);
    hooked.editLock = (Lock) SparkInternals.WRITE_LOCK.get(stock);
    hooked.retiredBroadcasts = new ArrayList<>();
    hooked.hook = newHook.apply(hooked);
    hooked.locked(
        () -> {
          SparkInternals.copyFields(stock, hooked);
          return tracker.shuffleStatuses().replace(shuffleId, stock, hooked);
        });
  }

  /** The hook of a shuffle, if Spark still has the shuffle. */
  public static <H> Optional<H> hookOf(
      MapOutputTrackerMaster tracker, int shuffleId, Class<H> type) {
    Option<ShuffleStatus> registered = tracker.shuffleStatuses().get(shuffleId);
    return registered.isDefined() && registered.get() instanceof HookedShuffleStatus
        ? Optional.of(type.cast(((HookedShuffleStatus<?>) registered.get()).hook))
        : Optional.empty();
  }

  /** Spark's own messages stay under the logger that operators know. */
  @Override
  public String logName() {
    return ShuffleStatus.class.getName();
  }

  /** Locality look-ups come through here too, once per task. They cannot lose rows. */
  @Override
  public <T> T withMapStatuses(Function1<MapStatus[], T> reader) {
    if (IS_PLANNER.computeIfAbsent(reader.getClass(), unused -> calledByPlanner())) {
      return super.withMapStatuses(statuses -> plan(reader, statuses));
    }
    return super.withMapStatuses(reader);
  }

  /** Summing can take seconds. The hook comes after it, and so sees damage done meanwhile too. */
  private <T> T plan(Function1<MapStatus[], T> planner, MapStatus[] statuses) {
    T statistics;
    try {
      statistics = planner.apply(statuses);
    } catch (Exception | AssertionError perhapsDamage) {
      return planner.apply(hook.apply(statuses));
    }
    MapStatus[] shown = hook.apply(statuses);
    return shown == statuses ? statistics : planner.apply(shown);
  }

  private static boolean calledByPlanner() {
    return Arrays.stream(new Throwable().getStackTrace())
        .anyMatch(frame -> frame.getMethodName().equals(PLANNER));
  }

  /**
   * Damage can keep a status from being serialized. Spark would only log that, and leave executors
   * to time out. They get what AQE gets instead, which fails their check and so starts recovery.
   */
  @Override
  public byte[] serializedMapStatus(
      BroadcastManager broadcasts, boolean isLocal, int minBroadcastSize, SparkConf conf) {
    Supplier<byte[]> serialize =
        () -> super.serializedMapStatus(broadcasts, isLocal, minBroadcastSize, conf);
    try {
      return serialize.get();
    } catch (Exception perhapsDamage) {
      return locked(() -> withHookedStatuses(serialize));
    }
  }

  private <T> T withHookedStatuses(Supplier<T> action) {
    MapStatus[] live = mapStatuses();
    MapStatus[] original = live.clone();
    System.arraycopy(hook.apply(original), 0, live, 0, live.length);
    try {
      return action.get();
    } finally {
      System.arraycopy(original, 0, live, 0, live.length);
    }
  }

  /** The status of a map, or null if it has no output or there is no such map. */
  public MapStatus statusOf(int mapIndex) {
    return super.withMapStatuses(
        all -> mapIndex >= 0 && mapIndex < all.length ? all[mapIndex] : null);
  }

  public MapStatus[] copyOfStatuses() {
    return super.withMapStatuses(MapStatus[]::clone);
  }

  /** Swaps a status, unless its map has been lost or rerun since {@code expected} was read. */
  public boolean replace(int mapIndex, MapStatus expected, MapStatus replacement) {
    return locked(
        () -> {
          if (mapStatuses()[mapIndex] != expected) {
            return false;
          }
          // Decommissioning may have moved the output in the meantime.
          replacement.updateLocation(expected.location());
          mapStatuses()[mapIndex] = replacement;
          dropSerializedStatuses();
          return true;
        });
  }

  /** Forgets a map's output, on the same condition as {@link #replace}. */
  public boolean remove(int mapIndex, MapStatus expected) {
    return locked(
        () -> {
          if (mapStatuses()[mapIndex] != expected) {
            return false;
          }
          removeMapOutput(mapIndex, expected.location());
          return true;
        });
  }

  /**
   * The statuses as executors now receive them. Empty if they are not cached, or so large that they
   * are broadcast: a second copy of those could exhaust the driver's heap.
   */
  public Optional<MapStatus[]> decodeSerializedStatuses(SparkConf conf) {
    byte[] bytes =
        locked(
            () ->
                hasCachedSerializedBroadcast()
                    ? null
                    : (byte[]) SparkInternals.SERIALIZED_STATUSES.get(this));
    return Optional.ofNullable(bytes)
        .map(cached -> MapOutputTracker.<MapStatus>deserializeOutputStatuses(cached, conf));
  }

  /**
   * Drops the serialized cache but keeps its broadcast alive. An executor that is still reading it
   * would otherwise report a fetch failure, and cost the stage an attempt.
   */
  public void dropSerializedStatuses() {
    locked(
        () -> {
          if (cachedSerializedBroadcast() != null) {
            retiredBroadcasts.add(cachedSerializedBroadcast());
            cachedSerializedBroadcast_$eq(null);
          }
          super.invalidateSerializedMapOutputStatusCache();
          return null;
        });
  }

  /** Spark destroys its own broadcast here, at the latest when the shuffle goes. */
  @Override
  public void invalidateSerializedMapOutputStatusCache() {
    locked(
        () -> {
          super.invalidateSerializedMapOutputStatusCache();
          retiredBroadcasts.forEach(HookedShuffleStatus::destroy);
          retiredBroadcasts.clear();
          return null;
        });
  }

  private static void destroy(Broadcast<?> broadcast) {
    try {
      broadcast.destroy();
    } catch (Exception e) {
      // The caller may be the scheduler's thread, where an exception stops the application.
      LoggerFactory.getLogger(HookedShuffleStatus.class).info("Could not destroy " + broadcast, e);
    }
  }

  private <T> T locked(Supplier<T> edit) {
    editLock.lock();
    try {
      return edit.get();
    } finally {
      editLock.unlock();
    }
  }
}
