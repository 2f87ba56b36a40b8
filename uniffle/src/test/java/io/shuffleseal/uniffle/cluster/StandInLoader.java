package io.shuffleseal.uniffle.cluster;

import java.io.File;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Loads the stand-in with the client jar that it was compiled against, whichever one Spark has.
 * Releases differ in the package that they move Protobuf to, and the stubs' signatures name it.
 */
final class StandInLoader extends URLClassLoader {
  private static final String STAND_IN = "io.shuffleseal.uniffle.cluster.standin.";

  private StandInLoader(URL tests, URL stubs) {
    super(new URL[] {tests, stubs}, Cluster.class.getClassLoader());
  }

  static Cluster start(int servers) {
    String stubs =
        Objects.requireNonNull(
            System.getenv("STAND_IN_STUBS"), "STAND_IN_STUBS is not set: use uniffle/run-tests");
    URL tests = Cluster.class.getProtectionDomain().getCodeSource().getLocation();
    try {
      return new StandInLoader(tests, new File(stubs).toURI().toURL())
          .loadClass(STAND_IN + "StandInCluster")
          .asSubclass(Cluster.class)
          .getConstructor(int.class)
          .newInstance(servers);
    } catch (ReflectiveOperationException | MalformedURLException e) {
      throw new IllegalStateException("The stand-in did not start on " + stubs, e);
    }
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    if (Stream.of(STAND_IN, "org.apache.uniffle.", "io.grpc.").noneMatch(name::startsWith)) {
      return super.loadClass(name, resolve);
    }
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      return loaded != null ? loaded : findClass(name);
    }
  }
}
