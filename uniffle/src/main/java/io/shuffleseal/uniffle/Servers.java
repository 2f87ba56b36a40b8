package io.shuffleseal.uniffle;

import io.shuffleseal.retry.Proposal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.shuffle.RssSparkConfig;
import org.apache.spark.shuffle.RssSparkShuffleUtils;
import org.apache.spark.util.ThreadUtils;
import org.apache.uniffle.client.api.ShuffleWriteClient;
import org.apache.uniffle.client.factory.ShuffleServerClientFactory;
import org.apache.uniffle.client.request.RssAppHeartBeatRequest;
import org.apache.uniffle.common.PartitionRange;
import org.apache.uniffle.common.RemoteStorageInfo;
import org.apache.uniffle.common.ShuffleServerInfo;
import org.apache.uniffle.common.config.RssClientConf;
import org.apache.uniffle.common.config.RssConf;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The driver's calls to Uniffle's coordinator and servers, with Uniffle's own settings. */
final class Servers implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Servers.class);
  private static final int PROBE_THREADS = 32;
  private static final int UNREGISTER_THREADS = 4;
  private static final int IDLE_THREAD_SECONDS = 60;

  /** Uniffle's own method, which the manager overrides. */
  interface Registration {
    void register(
        String appId,
        int uniffleId,
        Map<ShuffleServerInfo, List<PartitionRange>> partitions,
        RemoteStorageInfo storage);
  }

  final Duration rpcTimeout;
  final int assignmentTries;
  final Duration assignmentInterval;
  final int writeQuorum;
  final int readQuorum;

  private final SparkConf conf;
  private final RssConf rssConf;
  private final String clientType;
  private final ShuffleWriteClient client;
  private final Supplier<String> appId;
  private final Registration registration;
  private final IntConsumer unregistration;
  private final Map<String, ShuffleServerInfo> byId = new ConcurrentHashMap<>();
  private final Map<String, CompletableFuture<Boolean>> probes = new ConcurrentHashMap<>();
  private final ExecutorService probeThreads =
      ThreadUtils.newDaemonCachedThreadPool(
          "shuffle-seal-probe", PROBE_THREADS, IDLE_THREAD_SECONDS);
  private final ExecutorService unregisterThreads =
      ThreadUtils.newDaemonCachedThreadPool(
          "shuffle-seal-unregister", UNREGISTER_THREADS, IDLE_THREAD_SECONDS);

  /** The same for all the shuffles of an application. */
  private volatile RemoteStorageInfo storage = RemoteStorageInfo.EMPTY_REMOTE_STORAGE;

  Servers(
      SparkConf conf,
      ShuffleWriteClient client,
      Supplier<String> appId,
      Registration registration,
      IntConsumer unregistration) {
    this.conf = conf;
    this.client = client;
    this.appId = appId;
    this.registration = registration;
    this.unregistration = unregistration;
    rssConf = RssSparkConfig.toRssConf(conf);
    clientType = conf.get(RssSparkConfig.RSS_CLIENT_TYPE);
    rpcTimeout = Duration.ofMillis(rssConf.get(RssClientConf.RPC_TIMEOUT_MS));
    assignmentTries = Math.max(1, conf.get(RssSparkConfig.RSS_CLIENT_ASSIGNMENT_RETRY_TIMES));
    assignmentInterval =
        Duration.ofMillis(conf.get(RssSparkConfig.RSS_CLIENT_ASSIGNMENT_RETRY_INTERVAL));
    writeQuorum = conf.get(RssSparkConfig.RSS_DATA_REPLICA_WRITE);
    readQuorum = conf.get(RssSparkConfig.RSS_DATA_REPLICA_READ);
  }

  void useStorage(RemoteStorageInfo storage) {
    this.storage = storage;
  }

  /** Asks Uniffle's coordinator, which throws if it has too few other servers. */
  Proposal assign(int uniffleId, int partitions, Set<String> excluded) {
    Set<String> tags = RssSparkShuffleUtils.getAssignmentTags(conf);
    tags.add(clientType);
    return proposalOf(
        uniffleId,
        client
            .getShuffleAssignments(
                appId.get(),
                uniffleId,
                partitions,
                1,
                tags,
                RssSparkShuffleUtils.getRequiredShuffleServerNumber(conf),
                RssSparkShuffleUtils.estimateTaskConcurrency(conf),
                new HashSet<>(excluded))
            .getPartitionToServers());
  }

  Proposal proposalOf(int uniffleId, Map<Integer, List<ShuffleServerInfo>> partitions) {
    partitions
        .values()
        .forEach(replicas -> replicas.forEach(server -> byId.put(server.getId(), server)));
    return Placement.proposalOf(uniffleId, partitions);
  }

  Placement placementOf(int epoch, Proposal proposal) {
    return new Placement(epoch, proposal, byId::get, storage);
  }

  /** Uniffle's readers take each partition for a range of its own. */
  void register(String server, Proposal proposal) {
    List<PartitionRange> singles = new ArrayList<>();
    proposal.ranges().stream()
        .filter(range -> range.replicas().contains(server))
        .forEach(
            range -> {
              for (int partition = range.start(); partition < range.end(); partition++) {
                singles.add(new PartitionRange(partition, partition));
              }
            });
    registration.register(
        appId.get(),
        Placement.uniffleIdOf(proposal),
        Collections.singletonMap(byId.get(server), singles),
        storage);
  }

  /** Returns at once: a paused server would hold it up until its time limit. */
  void unregister(int uniffleId) {
    try {
      unregisterThreads.execute(() -> unregistration.accept(uniffleId));
    } catch (RejectedExecutionException stopping) {
      // Uniffle is about to unregister the whole application.
    }
  }

  /** Those that do not answer a heartbeat. Callers who ask at the same time share one. */
  Set<String> silentAmong(Collection<String> servers) {
    Map<String, CompletableFuture<Boolean>> answers = new HashMap<>();
    for (String server : servers) {
      answers.put(
          server,
          probes.compute(
              server,
              (id, earlier) ->
                  earlier == null || earlier.isDone()
                      ? CompletableFuture.supplyAsync(() -> answers(id), probeThreads)
                      : earlier));
    }
    Set<String> silent = new TreeSet<>(servers);
    silent.removeIf(server -> answers.get(server).join());
    return silent;
  }

  /** A refusal is an answer too: a server that has restarted may not know the application. */
  private boolean answers(String server) {
    try {
      ShuffleServerClientFactory.getInstance()
          .getShuffleServerClient(clientType, byId.get(server), rssConf)
          .sendHeartBeat(new RssAppHeartBeatRequest(appId.get(), rpcTimeout.toMillis()));
      return true;
    } catch (RuntimeException e) {
      LOG.info("Shuffle server {} does not answer: {}", server, e.toString());
      return false;
    }
  }

  @Override
  public void close() {
    probeThreads.shutdownNow();
    unregisterThreads.shutdownNow();
  }
}
