package io.shuffleseal.uniffle;

import io.shuffleseal.retry.FailureReport.Kind;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.MapStatus$;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.storage.BlockManagerId;
import org.apache.uniffle.common.exception.RssException;
import org.apache.uniffle.common.exception.RssSendFailedException;
import org.apache.uniffle.common.exception.RssWaitFailedException;
import scala.Option;
import scala.Product2;
import scala.collection.Iterator;

/** Uniffle's writer, whose failures go to the driver, and whose status has a {@link Label}. */
final class EpochWriter<K, V> extends ShuffleWriter<K, V> {
  private final ShuffleWriter<K, V> uniffle;
  private final ClientInternals client;
  private final Label label;
  private final long mapId;
  private final Supplier<List<String>> refusingServers;
  private final Reporter reporter;

  EpochWriter(
      ShuffleWriter<K, V> uniffle,
      ClientInternals client,
      Label label,
      long mapId,
      Supplier<List<String>> refusingServers,
      Reporter reporter) {
    this.uniffle = uniffle;
    this.client = client;
    this.label = label;
    this.mapId = mapId;
    this.refusingServers = refusingServers;
    this.reporter = reporter;
  }

  /** Any other failure is the task's own, or that of a shuffle which it reads. */
  @Override
  public void write(Iterator<Product2<K, V>> records) throws IOException {
    try {
      uniffle.write(records);
    } catch (RssSendFailedException | RssWaitFailedException e) {
      throw reporter.failure(Kind.WRITE, e, refusingServers.get());
    }
  }

  @Override
  public Option<MapStatus> stop(boolean success) {
    Option<MapStatus> status;
    try {
      status = uniffle.stop(success);
    } catch (RssException e) {
      throw success ? reporter.failure(Kind.WRITE, e, Collections.emptyList()) : e;
    }
    return status.isDefined() ? Option.apply(labelled(status.get().location())) : status;
  }

  /** With Spark's map id in place of Uniffle's: the plugin tells late attempts by it. */
  private MapStatus labelled(BlockManagerId location) {
    return MapStatus$.MODULE$.apply(
        BlockManagerId.apply(
            label.text(mapId), location.host(), location.port(), location.topologyInfo()),
        getPartitionLengths(),
        mapId);
  }

  @Override
  public long[] getPartitionLengths() {
    return client.partitionLengths(uniffle);
  }
}
