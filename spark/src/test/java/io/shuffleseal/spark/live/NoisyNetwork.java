package io.shuffleseal.spark.live;

import io.shuffleseal.spark.internal.status.Internals;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.SparkEnv;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NettyManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.storage.BlockManager;

/** An executor's client for remote blocks, which flips a bit in the next few that it fetches. */
final class NoisyNetwork extends BlockStoreClient {
  private final BlockStoreClient stock;
  private final AtomicInteger faultsLeft;

  private NoisyNetwork(BlockStoreClient stock, AtomicInteger faultsLeft) {
    this.stock = stock;
    this.faultsLeft = faultsLeft;
  }

  /** To be called in a task. It stays in place, and is silent once the faults are spent. */
  static void strike(int faults) {
    BlockManager manager = SparkEnv.get().blockManager();
    Internals.set(
        manager,
        "blockStoreClient",
        new NoisyNetwork(manager.blockStoreClient(), new AtomicInteger(faults)));
  }

  @Override
  public void fetchBlocks(
      String host,
      int port,
      String executor,
      String[] blocks,
      BlockFetchingListener listener,
      DownloadFileManager files) {
    BlockFetchingListener noisy =
        new BlockFetchingListener() {
          @Override
          public void onBlockFetchSuccess(String block, ManagedBuffer data) {
            boolean strikes = faultsLeft.getAndDecrement() > 0;
            listener.onBlockFetchSuccess(block, strikes ? flipped(data) : data);
          }

          @Override
          public void onBlockFetchFailure(String block, Throwable failure) {
            listener.onBlockFetchFailure(block, failure);
          }
        };
    stock.fetchBlocks(host, port, executor, blocks, noisy, files);
  }

  private static ManagedBuffer flipped(ManagedBuffer data) {
    try {
      byte[] bytes = new byte[(int) data.size()];
      data.nioByteBuffer().get(bytes);
      bytes[bytes.length / 2] ^= 4;
      if (data instanceof FileSegmentManagedBuffer) {
        Files.write(((FileSegmentManagedBuffer) data).getFile().toPath(), bytes);
        return data;
      }
      // In several pieces, as a large frame is.
      int third = bytes.length / 3;
      return new NettyManagedBuffer(
          io.netty.buffer.Unpooled.wrappedBuffer(
              Arrays.copyOf(bytes, third), Arrays.copyOfRange(bytes, third, bytes.length)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    stock.close();
  }
}
