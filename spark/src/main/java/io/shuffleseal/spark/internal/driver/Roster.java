package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.rpc.ExecutorLink;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The executors that run the plugin. */
final class Roster {
  /** Those that left stay listed, since news of their last tasks may still be on its way. */
  private final Map<String, Optional<ExecutorLink>> executors = new ConcurrentHashMap<>();

  void join(String executorId, ExecutorLink link) {
    executors.put(executorId, Optional.of(link));
  }

  void leave(String executorId) {
    executors.replace(executorId, Optional.empty());
  }

  boolean hasJoined(String executorId) {
    return executors.containsKey(executorId);
  }

  Optional<ExecutorLink> linkTo(String executorId) {
    return executors.getOrDefault(executorId, Optional.empty());
  }
}
