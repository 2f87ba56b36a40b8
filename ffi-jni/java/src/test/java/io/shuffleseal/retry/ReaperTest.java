package io.shuffleseal.retry;

import static io.shuffleseal.retry.Failures.assertFails;
import static java.util.Arrays.asList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.retry.StageRetryException.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReaperTest {
  /** Serves as either kind of storage, whose folders are prefixes of keys. */
  private static final class Storage implements Reaper.FileSystem, Reaper.ObjectStore {
    final NavigableSet<String> keys =
        new ConcurrentSkipListSet<>(asList("app/0/1/data", "app/0/10/data"));
    volatile Gate.Purge beforeDelete = () -> {};

    private Set<String> below(String prefix) {
      return keys.subSet(prefix, prefix + Character.MAX_VALUE);
    }

    @Override
    public void rename(String from, String to) {
      list(from).forEach(name -> keys.add(to + "/" + name + "/moved"));
      below(from + "/").clear();
    }

    @Override
    public void put(String key) {
      keys.add(key);
    }

    @Override
    public void delete(String path) throws Exception {
      deletePrefix(path + "/");
      keys.remove(path);
    }

    @Override
    public void deletePrefix(String prefix) throws Exception {
      beforeDelete.run();
      below(prefix).clear();
    }

    @Override
    public Collection<String> list(String folder) {
      String prefix = folder.endsWith("/") ? folder : folder + "/";
      return below(prefix).stream()
          .map(key -> key.substring(prefix.length()).replaceAll("/.*", ""))
          .collect(Collectors.toSet());
    }
  }

  private final Storage storage = new Storage();

  @Test
  void aLocalFolderIsPurgedInTwoPhases(@TempDir Path root) throws IOException {
    Files.createDirectories(root.resolve("app/0/0-0"));
    assertFails(Kind.IO, "missing", () -> Reaper.open(root.resolve("missing")));
    try (Reaper reaper = Reaper.open(root)) {
      reaper.purge("app/0");
      assertFalse(Files.exists(root.resolve("app/0")));
      assertFails(Kind.OUTSIDE_ROOT, "..", () -> reaper.purge("app/../.."));
      assertThrows(IllegalArgumentException.class, () -> reaper.purge("app\0/0"));
      reaper.drain();
      assertEquals(0, reaper.status().pending());
      assertEquals(Optional.empty(), reaper.status().lastFailure());
    }
  }

  @Test
  void backgroundCallbacksHaveTheOpenersContextClassLoader() {
    Set<ClassLoader> seen = Collections.synchronizedSet(new HashSet<>());
    storage.beforeDelete = () -> seen.add(Thread.currentThread().getContextClassLoader());
    Thread thread = Thread.currentThread();
    ClassLoader own = thread.getContextClassLoader();
    ClassLoader plugin = new ClassLoader(own) {};
    thread.setContextClassLoader(plugin);
    try (Reaper files = Reaper.onFileSystem(storage);
        Reaper objects = Reaper.onObjectStore(storage)) {
      thread.setContextClassLoader(own);
      files.purge("app/0/1");
      objects.purge("app/0/10");
      files.drain();
      objects.drain();
      assertSame(own, thread.getContextClassLoader(), "the caller's thread is left alone");
    } finally {
      thread.setContextClassLoader(own);
    }
    assertEquals(Collections.singleton(plugin), seen);
  }

  @Test
  void aFailedDeleteOnAFileSystemIsReportedAndResumed() {
    failsAndResumes(() -> Reaper.onFileSystem(storage));
  }

  @Test
  void aFailedDeleteOnAnObjectStoreIsReportedAndResumed() {
    failsAndResumes(() -> Reaper.onObjectStore(storage));
  }

  private void failsAndResumes(Supplier<Reaper> open) {
    IOException denied = new IOException("access denied");
    storage.beforeDelete =
        () -> {
          throw denied;
        };
    try (Reaper reaper = open.get()) {
      reaper.purge("app/0/1");
      assertSame(denied, assertFails(Kind.CALLBACK_FAILED, "access denied", reaper::drain));
      Reaper.Status status = reaper.status();
      assertEquals(1, status.pending());
      assertTrue(
          status.failures() >= 3 && status.lastFailure().orElse("").contains("access denied"));
    }
    storage.beforeDelete = () -> {};
    try (Reaper reaper = open.get()) {
      reaper.drain();
    }
    assertEquals(Collections.singleton("app/0/10/data"), storage.keys);
  }

  @Test
  void theBackgroundThreadIsADaemonAndMayCloseItsReaper() throws Exception {
    Reaper reaper = Reaper.onObjectStore(storage);
    CountDownLatch purged = new CountDownLatch(1);
    CompletableFuture<Boolean> daemon = new CompletableFuture<>();
    storage.beforeDelete =
        () -> {
          purged.await();
          if (!daemon.isDone()) {
            assertThrows(IllegalArgumentException.class, reaper::drain);
            reaper.close();
            daemon.complete(Thread.currentThread().isDaemon());
          }
        };
    reaper.purge("app/0/1");
    purged.countDown();
    assertTrue(daemon.get(1, TimeUnit.MINUTES));
    assertThrows(IllegalStateException.class, reaper::status);
  }
}
