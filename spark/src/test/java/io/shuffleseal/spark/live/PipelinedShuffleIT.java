package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.shuffleseal.spark.internal.status.Internals;
import io.shuffleseal.spark.internal.status.Kind;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteProcessor;
import org.apache.spark.shuffle.ShuffleWriter;
import org.junit.jupiter.api.Test;
import scala.Option;
import scala.Product2;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/** Spark 4.3 sends pipelined shuffles to a second shuffle manager, past the plugin. */
class PipelinedShuffleIT {
  private static final String DEPENDENCY = "org.apache.spark.PipelinedShuffleDependency";

  @Test
  void keepsWorkingWithOneWarning() throws ReflectiveOperationException {
    assumeTrue(RDD.class.getResource("/" + DEPENDENCY.replace('.', '/') + ".class") != null);
    try (App app = new App(App.withPlugin(App.local()))) {
      Class<?>[] manager = {Class.forName("org.apache.spark.shuffle.PipelinedShuffleManager")};
      Internals.set(
          app.spark.env(),
          "_pipelinedShuffleManager",
          Proxy.newProxyInstance(getClass().getClassLoader(), manager, new InMemory()));

      Repairs.assertHealthy(app, RddJob.COMPRESSED);
      app.drainEvents();
      assertEquals(Arrays.asList(), app.log.startingWith("WARN"));
      assertEquals(Arrays.asList(7, 8), pipelined(app, Arrays.asList(7, 8)));
      assertEquals(Arrays.asList(9), pipelined(app, Arrays.asList(9)));
      app.drainEvents();
      List<String> warnings = app.log.startingWith("WARN");
      assertTrue(warnings.size() == 1 && warnings.get(0).contains("pipelined"), warnings::toString);
    }
  }

  private static List<Integer> pipelined(App app, List<Integer> rows)
      throws ReflectiveOperationException {
    JavaPairRDD<Integer, Integer> input =
        app.spark.parallelize(rows, 1).mapToPair(row -> new Tuple2<>(row, row));
    HashPartitioner one = new HashPartitioner(1);
    Class<?> type = Class.forName(DEPENDENCY);
    ClassTag<Object> any = ClassTag$.MODULE$.AnyRef();
    Object dependency =
        type.getConstructors()[0].newInstance(
            input.rdd(),
            one,
            app.spark.env().serializer(),
            Option.empty(),
            Option.empty(),
            false,
            new ShuffleWriteProcessor(),
            type.getMethod("$lessinit$greater$default$8").invoke(null),
            any,
            any,
            any);
    JavaPairRDD<Integer, Integer> shuffled = input.partitionBy(one);
    Internals.set(
        shuffled.rdd(), RDD.class.getDeclaredField("dependencies_"), Shuffle.seqOf(dependency));
    return shuffled.values().collect();
  }

  /**
   * Hands the rows of one map to one reducer. It stands in for Spark's streaming manager, which
   * listens on every network interface.
   */
  private static final class InMemory implements InvocationHandler {
    private volatile CompletableFuture<Iterator<Product2<Object, Object>>> pipe;

    @Override
    public Object invoke(Object proxy, Method method, Object[] args) {
      switch (method.getName()) {
        case "registerShuffle":
          pipe = new CompletableFuture<>();
          return new BaseShuffleHandle<>((Integer) args[0], (ShuffleDependency<?, ?, ?>) args[1]);
        case "getWriter":
          return new Writer();
        case "getReader":
          return (ShuffleReader<Object, Object>) pipe::join;
        default:
          return true;
      }
    }

    private final class Writer extends ShuffleWriter<Object, Object> {
      @Override
      public void write(Iterator<Product2<Object, Object>> records) {
        pipe.complete(records.toList().iterator());
      }

      @Override
      public Option<MapStatus> stop(boolean success) {
        return Option.apply(Kind.COMPRESSED.of(0, getPartitionLengths()));
      }

      @Override
      public long[] getPartitionLengths() {
        return new long[1];
      }
    }
  }
}
