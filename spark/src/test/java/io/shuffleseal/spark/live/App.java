package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;

import com.codahale.metrics.Counter;
import com.codahale.metrics.Gauge;
import com.codahale.metrics.Metric;
import com.codahale.metrics.MetricRegistry;
import io.shuffleseal.spark.ShuffleSealEvent;
import io.shuffleseal.spark.internal.status.Internals;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerBlockManagerRemoved;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.SparkListenerTaskStart;

/** A running Spark application, with what a test needs to see of it. Needs spark-submit. */
public final class App implements AutoCloseable {
  public static final String SPARK_VERSION = org.apache.spark.package$.MODULE$.SPARK_VERSION();
  public static final String PLUGIN = "io.shuffleseal.spark.ShuffleSealPlugin";
  public static final String ENABLED = "spark.shuffle.mapStatus.checksum.enabled";
  public static final String ALGORITHM = "spark.shuffle.mapStatus.checksum.algorithm";
  public static final String RECOVERY = "spark.shuffleSeal.recovery";
  public static final String ON_UNSUPPORTED = "spark.shuffleSeal.onUnsupported";
  public static final String BLOCKS = "spark.shuffleSeal.blocks.enabled";
  public static final String AUDIT = "spark.shuffleSeal.audit";
  public static final String REBUILD_BYTES = "spark.shuffleSeal.rebuild.maxBytes";
  public static final String REBUILD_TIME = "spark.shuffleSeal.rebuild.maxTime";

  /** Code to run on executors. */
  public interface Probe<T> extends Callable<T>, Serializable {}

  private static final Pattern ACCOUNT =
      Pattern.compile("\"verdict\":\"(\\w+)\"(,\"reason\":\"([^\"]+))?");

  public final JavaSparkContext spark;
  public final PluginLog log = new PluginLog();
  private final BlockingQueue<String> accounts = new LinkedBlockingQueue<>();
  private final Set<Long> runningTasks = ConcurrentHashMap.newKeySet();
  private final AtomicInteger failedTasks = new AtomicInteger();
  private final AtomicInteger removedBlockManagers = new AtomicInteger();

  public App(SparkConf conf) {
    try {
      spark = new JavaSparkContext(conf);
    } catch (RuntimeException e) {
      log.close();
      throw e;
    }
    spark
        .sc()
        .addSparkListener(
            new SparkListener() {
              @Override
              public void onTaskStart(SparkListenerTaskStart event) {
                runningTasks.add(event.taskInfo().taskId());
              }

              @Override
              public void onTaskEnd(SparkListenerTaskEnd event) {
                runningTasks.remove(event.taskInfo().taskId());
                failedTasks.addAndGet(event.taskInfo().failed() ? 1 : 0);
              }

              @Override
              public void onOtherEvent(SparkListenerEvent event) {
                Matcher account =
                    ACCOUNT.matcher(
                        event instanceof ShuffleSealEvent
                            ? ((ShuffleSealEvent) event).toJson()
                            : "");
                if (account.find()) {
                  accounts.add(account.group(account.group(3) == null ? 1 : 3));
                }
              }

              @Override
              public void onBlockManagerRemoved(SparkListenerBlockManagerRemoved event) {
                removedBlockManagers.incrementAndGet();
              }
            });
  }

  /** Stock Spark in local mode. */
  public static SparkConf local() {
    return new SparkConf().setAppName("shuffle-seal").setMaster("local[2]");
  }

  /** Stock Spark with executors of one core each, in JVMs of their own. */
  public static SparkConf cluster(int executors) {
    return cluster(executors, 1);
  }

  public static SparkConf cluster(int executors, int cores) {
    return local()
        .setMaster("local-cluster[" + executors + "," + cores + ",1024]")
        .set("spark.executor.cores", String.valueOf(cores));
  }

  public static SparkConf withPlugin(SparkConf stock) {
    return stock.set("spark.plugins", PLUGIN);
  }

  /** Starts an application, and waits for so many executor JVMs. */
  public static App start(SparkConf conf, int executors) {
    App app = new App(conf);
    try {
      app.awaitExecutors(executors);
    } catch (AssertionError e) {
      app.close(); // Or every later test of this JVM would fail too.
      throw e;
    }
    return app;
  }

  public void awaitExecutors(int count) {
    Await.until("there are " + count + " executors", () -> executorCount() == count);
  }

  public int executorCount() {
    return spark.sc().statusTracker().getExecutorInfos().length - 1;
  }

  public MapOutputTrackerMaster tracker() {
    return activeTracker();
  }

  /** Also for Python: Py4J cannot list the methods of Spark 4.3's SparkEnv. */
  public static MapOutputTrackerMaster activeTracker() {
    return (MapOutputTrackerMaster) SparkEnv.get().mapOutputTracker();
  }

  /** Runs once on each executor: every task holds its core until all have started. */
  public <T> List<T> onEachExecutor(Probe<T> probe) {
    int tasks = Math.max(1, executorCount() * spark.getConf().getInt("spark.executor.cores", 1));
    Gate all = new Gate(tasks);
    return spark
        .parallelize(Collections.nCopies(tasks, 0), tasks)
        .flatMap(
            unused -> {
              all.countDown();
              all.await();
              boolean isFirst = System.getProperties().putIfAbsent(all.name(), "") == null;
              return isFirst
                  ? Collections.singleton(probe.call()).iterator()
                  : Collections.<T>emptyIterator();
            })
        .collect();
  }

  /** One of the plugin's metrics in this JVM, as a metrics sink sees it. */
  public static long metric(String name) {
    MetricRegistry all = (MetricRegistry) Internals.get(SparkEnv.get().metricsSystem(), "registry");
    List<Metric> found =
        all.getMetrics().entrySet().stream()
            .filter(entry -> entry.getKey().endsWith("plugin." + PLUGIN + "." + name))
            .map(entry -> entry.getValue())
            .collect(toList());
    if (found.size() != 1) {
      throw new AssertionError(found.size() + " metrics are named " + name);
    }
    Metric metric = found.get(0);
    return metric instanceof Counter
        ? ((Counter) metric).getCount()
        : (Integer) ((Gauge<?>) metric).getValue();
  }

  /** The sum of one of the plugin's metrics over the executors. */
  public long executorMetric(String name) {
    return onEachExecutor(() -> metric(name)).stream().mapToLong(Long::longValue).sum();
  }

  /** The accounts that have ended since the last call: the verdict, or why there is none. */
  public List<String> takeAccounts() {
    drainEvents(); // For the stages' ends,
    drainEvents(); // and for the events that those bring about.
    List<String> taken = new ArrayList<>();
    accounts.drainTo(taken);
    return taken;
  }

  /** The tasks of a failed stage can end after their job has, and so during the next test. */
  public int failedTasksOnceIdle() {
    drainEvents();
    Await.until("no task runs", runningTasks::isEmpty);
    return failedTasks();
  }

  public int failedTasks() {
    drainEvents();
    return failedTasks.get();
  }

  /** Spark removes the block manager of an executor that it blames for a fetch failure. */
  public int removedBlockManagers() {
    drainEvents();
    return removedBlockManagers.get();
  }

  public void drainEvents() {
    try {
      spark.sc().listenerBus().waitUntilEmpty(120_000);
    } catch (TimeoutException e) {
      throw new AssertionError(e);
    }
  }

  @Override
  public void close() {
    spark.stop();
    log.close();
  }
}
