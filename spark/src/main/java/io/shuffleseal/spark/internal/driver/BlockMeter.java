package io.shuffleseal.spark.internal.driver;

import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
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
  private static final long MINUTES_PER_BLOCK = 5;

  /** The service could not be reached, as opposed to not having the block. */
  static final class NoAnswerException extends IOException {
    private static final long serialVersionUID = 1;

    NoAnswerException(Throwable cause) {
      super("the shuffle service that holds its output does not answer", cause);
    }
  }

  private final Map<String, CompletableFuture<Long>> sizes = new HashMap<>();

  private BlockMeter(String[] blocks) {
    for (String block : blocks) {
      sizes.put(block, new CompletableFuture<>());
    }
  }

  static long[] measure(
      BlockStoreClient client, BlockManagerId service, int shuffleId, long mapId, int partitions)
      throws IOException {
    long[] lengths = new long[partitions];
    for (int first = 0; first < partitions; first += BLOCKS_PER_REQUEST) {
      String[] blocks = new String[Math.min(BLOCKS_PER_REQUEST, partitions - first)];
      for (int i = 0; i < blocks.length; i++) {
        blocks[i] = new ShuffleBlockId(shuffleId, mapId, first + i).name();
      }
      BlockMeter meter = new BlockMeter(blocks);
      client.fetchBlocks(
          service.host(), service.port(), service.executorId(), blocks, meter, meter);
      for (int i = 0; i < blocks.length; i++) {
        lengths[first + i] = meter.await(blocks[i]);
      }
    }
    return lengths;
  }

  private long await(String block) throws IOException {
    try {
      return sizes.get(block).get(MINUTES_PER_BLOCK, TimeUnit.MINUTES);
    } catch (TimeoutException e) {
      throw new NoAnswerException(e);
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

  @Override
  public void onBlockFetchSuccess(String block, ManagedBuffer data) {
    sizes.get(block).complete(data.size());
  }

  @Override
  public void onBlockFetchFailure(String block, Throwable failure) {
    sizes.get(block).completeExceptionally(failure);
  }

  @Override
  public DownloadFile createTempFile(TransportConf conf) {
    return new Sink(conf);
  }

  @Override
  public boolean registerTempFileToClean(DownloadFile file) {
    return false;
  }

  private static final class Sink implements DownloadFile, DownloadFileWritableChannel {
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
