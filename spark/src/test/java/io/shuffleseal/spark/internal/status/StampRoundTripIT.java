package io.shuffleseal.spark.internal.status;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.shuffleseal.Algorithm;
import io.shuffleseal.Verdict;
import io.shuffleseal.spark.MapStatusSealer;
import java.util.Arrays;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.serializer.SerializerInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import scala.reflect.ClassTag;

/** Runs under spark-submit, since Spark's Kryo needs the JVM options that it sets. */
class StampRoundTripIT {
  @ParameterizedTest
  @EnumSource
  void stampKeepsEverySizeAndSurvivesBothSerializers(Kind kind) {
    SerializerInstance kryo =
        new KryoSerializer(new SparkConf(false).set("spark.kryo.registrationRequired", "true"))
            .newInstance();
    ClassTag<MapStatus> tag = scala.reflect.ClassTag$.MODULE$.apply(MapStatus.class);
    int turn = 0;
    for (long[] lengths : StampFormatTest.shapes()) {
      Algorithm algorithm = Algorithm.values()[turn++ % Algorithm.values().length];
      MapStatusSealer sealer = new MapStatusSealer(1, lengths.length, algorithm);
      MapStatus status = kind.of(9, lengths);
      long[] stock = Internals.sizes(status, lengths.length);
      sealer.stamp(status, 4, lengths);
      MapStatus throughKryo = kryo.deserialize(kryo.serialize(status, tag), tag);
      for (MapStatus copy : Arrays.asList(status, Internals.copy(status), throughKryo)) {
        assertEquals(Verdict.INTACT, sealer.verify(copy, 4));
        assertArrayEquals(stock, Internals.sizes(copy, lengths.length));
      }
    }
  }
}
