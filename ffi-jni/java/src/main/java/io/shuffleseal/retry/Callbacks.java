package io.shuffleseal.retry;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;

/**
 * The users' interfaces as the library calls them: by method name, and in types that JNI handles
 * easily. The library catches whatever they throw.
 */
abstract class Callbacks {
  /** Ends the native call that a callback's exception has made fail. */
  final void fail(String message, Throwable cause) {
    throw new StageRetryException(StageRetryException.Kind.CALLBACK_FAILED, message, cause);
  }

  private static String[] array(Collection<String> names) {
    String[] array = requireNonNull(names, "the callback returned null").toArray(new String[0]);
    for (String name : array) {
      requireNonNull(name, "the callback returned a null name");
    }
    return array;
  }

  static final class OfPurge extends Callbacks {
    private final Gate.Purge purge;

    OfPurge(Gate.Purge purge) {
      this.purge = requireNonNull(purge, "purge");
    }

    void purge() throws Exception {
      purge.run();
    }
  }

  static final class OfHost extends Callbacks {
    private final Coordinator.Host host;

    OfHost(Coordinator.Host host) {
      this.host = requireNonNull(host, "host");
    }

    void unregisterMapOutputs(int shuffleId, int epoch) throws Exception {
      host.unregisterMapOutputs(shuffleId, epoch);
    }

    String[] assign(int shuffleId, int epoch, String[] excluded) throws Exception {
      return array(
          host.assign(
              shuffleId,
              epoch,
              Collections.unmodifiableSet(new LinkedHashSet<>(Arrays.asList(excluded)))));
    }

    long advance(int shuffleId, int epoch, String server) throws Exception {
      return host.advance(shuffleId, epoch, server);
    }
  }

  static final class OfFileSystem extends Callbacks {
    private final Reaper.FileSystem fileSystem;

    OfFileSystem(Reaper.FileSystem fileSystem) {
      this.fileSystem = requireNonNull(fileSystem, "fileSystem");
    }

    void rename(String from, String to) throws Exception {
      fileSystem.rename(from, to);
    }

    void delete(String path) throws Exception {
      fileSystem.delete(path);
    }

    String[] list(String folder) throws Exception {
      return array(fileSystem.list(folder));
    }
  }

  static final class OfObjectStore extends Callbacks {
    private final Reaper.ObjectStore store;

    OfObjectStore(Reaper.ObjectStore store) {
      this.store = requireNonNull(store, "store");
    }

    void put(String key) throws Exception {
      store.put(key);
    }

    void delete(String key) throws Exception {
      store.delete(key);
    }

    void deletePrefix(String prefix) throws Exception {
      store.deletePrefix(prefix);
    }

    String[] list(String prefix) throws Exception {
      return array(store.list(prefix));
    }
  }
}
