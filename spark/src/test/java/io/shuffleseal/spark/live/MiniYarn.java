package io.shuffleseal.spark.live;

import java.io.IOException;
import java.io.OutputStream;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * Hadoop's mini cluster: a resource manager and a node manager in this JVM, and real containers.
 */
final class MiniYarn implements AutoCloseable {
  private final Service cluster;

  /** Starts it, and writes what clients need into a folder that serves as HADOOP_CONF_DIR. */
  MiniYarn(Path confDir) throws IOException, ReflectiveOperationException {
    // It runs any command for anyone who can reach it.
    for (NetworkInterface each : Collections.list(NetworkInterface.getNetworkInterfaces())) {
      if (!each.isLoopback()) {
        throw new IllegalStateException(
            "YARN could be reached through " + each.getName() + ". Use spark/run-yarn-tests.");
      }
    }
    // Its jar has to match the Hadoop of each Spark release, so it is there only at run time.
    cluster =
        Class.forName("org.apache.hadoop.yarn.server.MiniYARNCluster")
            .asSubclass(Service.class)
            .getConstructor(String.class, int.class, int.class, int.class)
            .newInstance("yarn", 1, 1, 1);
    cluster.init(conf());
    cluster.start();
    try (OutputStream site = Files.newOutputStream(confDir.resolve("yarn-site.xml"))) {
      cluster.getConfig().writeXml(site);
    }
  }

  private static Configuration conf() {
    Configuration conf = new YarnConfiguration();
    conf.set("yarn.scheduler.capacity.root.queues", "default");
    conf.setInt("yarn.scheduler.capacity.root.default.capacity", 100);
    conf.setInt(YarnConfiguration.RM_SCHEDULER_MINIMUM_ALLOCATION_MB, 128);
    conf.setBoolean(YarnConfiguration.NM_DISK_HEALTH_CHECK_ENABLE, false);
    conf.setBoolean(YarnConfiguration.NM_VMEM_CHECK_ENABLED, false);
    // Keeps the containers' logs, which are in their working directories.
    conf.setInt(YarnConfiguration.DEBUG_NM_DELETE_DELAY_SEC, 3600);
    return conf;
  }

  @Override
  public void close() {
    cluster.stop();
  }
}
