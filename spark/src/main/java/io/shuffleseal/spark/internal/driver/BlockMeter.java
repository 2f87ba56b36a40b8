package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.rules.Budget;
import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.DownloadFileWritableChannel;
import org.apache.spark.network.util.TransportConf;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockId;

/**
 * Measures a map's blocks by fetching them, for the external shuffle service offers neither sizes
 * nor index files. The bytes are counted as they stream in, and kept nowhere.
 */
final class BlockMeter implements BlockFetchingListener, DownloadFileManager {
  private static final int BLOCKS_PER_REQUEST = 256;

  /** The service could not be reached, as opposed to not having the block. */
  static final class NoAnswerException extends IOException {
    private static final long serialVersionUID = 1;

    NoAnswerException(Throwable cause) {
      super("the shuffle service that holds its output does not answer", cause);
    }
  }

  private final Map<String, CompletableFuture<Long>> sizes = new ConcurrentHashMap<>();
  private final AtomicLong streamed = new AtomicLong();
  private final long maxBytes;
  private final long patienceNanos;
  private final long deadline;

  /** Serves one map, and gives up where the budget ends. */
  BlockMeter(Budget budget) {
    maxBytes = budget.bytes();
    patienceNanos = budget.patienceNanos();
    deadline = System.nanoTime() + budget.nanos();
  }

  long streamed() {
    return streamed.get();
  }

  long[] measure(
      BlockStoreClient client, BlockManagerId service, int shuffleId, long mapId, int partitions)
      throws IOException {
    long[] lengths = new long[partitions];
    for (int first = 0; first < partitions; first += BLOCKS_PER_REQUEST) {
      String[] blocks = new String[Math.min(BLOCKS_PER_REQUEST, partitions - first)];
      for (int i = 0; i < blocks.length; i++) {
        blocks[i] = new ShuffleBlockId(shuffleId, mapId, first + i).name();
        sizes.put(blocks[i], new CompletableFuture<>());
      }
      // Spark connects on the calling thread, and waits longer for that than the budget allows.
      Thread request =
          new Thread(
              () ->
                  client.fetchBlocks(
                      service.host(), service.port(), service.executorId(), blocks, this, this),
              "shuffle-seal-meter");
      request.setDaemon(true);
      request.setUncaughtExceptionHandler((thread, failure) -> failAll(failure));
      request.start();
      for (int i = 0; i < blocks.length; i++) {
        lengths[first + i] = await(blocks[i]);
      }
      sizes.clear();
    }
    return lengths;
  }

  private long await(String block) throws IOException {
    while (true) {
      long before = streamed();
      long wait = Math.min(patienceNanos, deadline - System.nanoTime());
      try {
        return sizes.get(block).get(wait, TimeUnit.NANOSECONDS);
      } catch (TimeoutException e) {
        if (wait <= 0 || streamed() == before) {
          throw new NoAnswerException(e);
        }
      } catch (ExecutionException e) {
        if (e.getCause() instanceof IOException) {
          throw new NoAnswerException(e.getCause());
        }
        throw new IOException("the shuffle service has no block " + block, e.getCause());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException("the application is stopping");
      }
    }
  }

  private void failAll(Throwable failure) {
    sizes.values().forEach(size -> size.completeExceptionally(failure));
  }

  @Override
  public void onBlockFetchSuccess(String block, ManagedBuffer data) {
    Optional.ofNullable(sizes.get(block)).ifPresent(size -> size.complete(data.size()));
  }

  @Override
  public void onBlockFetchFailure(String block, Throwable failure) {
    Optional.ofNullable(sizes.get(block)).ifPresent(size -> size.completeExceptionally(failure));
  }

  @Override
  public DownloadFile createTempFile(TransportConf conf) {
    return new Sink(conf);
  }

  @Override
  public boolean registerTempFileToClean(DownloadFile file) {
    return false;
  }

  private final class Sink implements DownloadFile, DownloadFileWritableChannel {
    private final TransportConf conf;
    private long size;

    Sink(TransportConf conf) {
      this.conf = conf;
    }

    @Override
    public int write(ByteBuffer bytes) {
      int count = bytes.remaining();
      bytes.position(bytes.limit());
      size += count;
      if (streamed.addAndGet(count) > maxBytes || System.nanoTime() - deadline > 0) {
        // It closes the connection, which is the only way to stop the stream. Spark would answer an
        // IOException by asking again.
        IllegalStateException spent = new IllegalStateException("the budget is spent");
        failAll(spent);
        throw spent;
      }
      return count;
    }

    /** Only the size of the result is ever read. */
    @Override
    public ManagedBuffer closeAndRead() {
      return new FileSegmentManagedBuffer(conf, new File(path()), 0, size);
    }

    @Override
    public DownloadFileWritableChannel openForWriting() {
      return this;
    }

    @Override
    public String path() {
      return "discarded";
    }

    @Override
    public boolean delete() {
      return true;
    }

    @Override
    public boolean isOpen() {
      return true;
    }

    @Override
    public void close() {}
  }
}
