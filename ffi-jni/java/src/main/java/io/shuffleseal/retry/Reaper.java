package io.shuffleseal.retry;

import java.nio.file.Path;
import java.util.Collection;
import java.util.Optional;

/**
 * Deletes in two phases: {@link #purge} takes data out of sight at once, and a daemon thread
 * deletes it. Opening a reaper resumes what an earlier one left. That thread's callbacks have the
 * context class loader of the thread that opened the reaper.
 */
public final class Reaper implements AutoCloseable {
  /**
   * A file system with an atomic rename, such as HDFS. Paths are relative to a root that the host
   * chooses. Calls come from several threads at once.
   */
  public interface FileSystem {
    /** Renames, creating the parent of {@code to}. Succeeds if {@code from} does not exist. */
    void rename(String from, String to) throws Exception;

    /** Deletes a file, or a folder with all in it. Succeeds if it does not exist. */
    void delete(String path) throws Exception;

    /** The bare names of a folder's children; none if it does not exist. */
    Collection<String> list(String folder) throws Exception;
  }

  /**
   * A store without a cheap rename, such as S3. Keys are relative to a root that the host chooses,
   * and each prefix ends in a slash. Calls come from several threads at once.
   */
  public interface ObjectStore {
    /** Durably creates an empty object. */
    void put(String key) throws Exception;

    /** Deletes one object. Succeeds if it does not exist. */
    void delete(String key) throws Exception;

    /** Deletes every object whose key starts with {@code prefix}. */
    void deletePrefix(String prefix) throws Exception;

    /** The keys that start with {@code prefix}, without it. */
    Collection<String> list(String prefix) throws Exception;
  }

  /** How phase two is going. */
  public static final class Status {
    private final long[] counts;
    private final String lastFailure;

    private Status(Object[] flat) {
      counts = (long[]) flat[0];
      lastFailure = (String) flat[1];
    }

    /** Purges whose data is not yet deleted. */
    public long pending() {
      return counts[0];
    }

    /** Attempts to delete that have failed since the reaper was opened. */
    public long failures() {
      return counts[1];
    }

    /** The path and cause of the latest of those. */
    public Optional<String> lastFailure() {
      return Optional.ofNullable(lastFailure);
    }
  }

  private final NativeHandle handle;

  private Reaper(long address) {
    handle = new NativeHandle("reaper", address, RetryNative::freeReaper);
  }

  /**
   * A reaper for an existing local folder. It keeps a trash folder there, so all below {@code root}
   * must be one file system.
   */
  public static Reaper open(Path root) {
    RetryNative.require();
    // toFile refuses a path of another provider, whose text would name some local folder.
    return new Reaper(RetryNative.openReaper(root.toFile().getAbsolutePath()));
  }

  /** A reaper on the host's file system. */
  public static Reaper onFileSystem(FileSystem fileSystem) {
    RetryNative.require();
    return new Reaper(RetryNative.openReaperOnFileSystem(new Callbacks.OfFileSystem(fileSystem)));
  }

  /**
   * A reaper on the host's object store. Its phase one writes a tombstone and moves nothing, so
   * each epoch needs a prefix of its own, and a purged prefix must never be used again.
   */
  public static Reaper onObjectStore(ObjectStore store) {
    RetryNative.require();
    return new Reaper(RetryNative.openReaperOnObjectStore(new Callbacks.OfObjectStore(store)));
  }

  /**
   * Phase one, for a path below the root. Purging what is already gone succeeds.
   *
   * @throws StageRetryException {@code OUTSIDE_ROOT} for the root, the reaper's own folders, and a
   *     path that is absolute or has {@code ..} or a local symbolic link in it; {@code IO} or
   *     {@code CALLBACK_FAILED} if the storage fails
   */
  public void purge(String relativePath) {
    handle.run(reaper -> RetryNative.purge(reaper, relativePath));
  }

  /**
   * Waits, uninterruptibly, for phase two of every purge so far.
   *
   * @throws StageRetryException with the cause, if a delete fails three more times; it is still
   *     retried in the background
   */
  public void drain() {
    handle.run(RetryNative::drain);
  }

  /** How phase two is going. */
  public Status status() {
    return new Status(handle.call(RetryNative::reaperStatus));
  }

  /** Waits for the delete in progress. The next reaper finishes the rest. */
  @Override
  public void close() {
    handle.close();
  }
}
