package io.shuffleseal.spark.internal.blocks;

import io.shuffleseal.BlockSealer;
import io.shuffleseal.spark.internal.hooks.HookedWriter;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.zip.CheckedOutputStream;
import java.util.zip.Checksum;
import org.apache.spark.shuffle.api.ShuffleExecutorComponents;
import org.apache.spark.shuffle.api.ShuffleMapOutputWriter;
import org.apache.spark.shuffle.api.ShufflePartitionWriter;
import org.apache.spark.shuffle.api.SingleSpillShuffleMapOutputWriter;
import org.apache.spark.shuffle.api.WritableByteChannelWrapper;
import org.apache.spark.shuffle.api.metadata.MapOutputCommitMessage;

/** The last step of a {@link SealingWriter}: from its temporary files to the map's data file. */
final class SealingOutput implements ShuffleExecutorComponents {
  private final ShuffleExecutorComponents stock;
  private final HookedWriter hook;
  private final MapSeals seals;
  private final Spills spills;
  private final IntFunction<BlockSealer> spilled;
  private final Consumer<long[]> onCommit;

  /**
   * @param spilled gives the sum of a partition's parts in the unsafe writer's spills
   * @param onCommit gets the lengths in the index file, and may change them
   */
  SealingOutput(
      ShuffleExecutorComponents stock,
      HookedWriter hook,
      MapSeals seals,
      Spills spills,
      IntFunction<BlockSealer> spilled,
      Consumer<long[]> onCommit) {
    this.stock = stock;
    this.hook = hook;
    this.seals = seals;
    this.spills = spills;
    this.spilled = spilled;
    this.onCommit = onCommit;
  }

  @Override
  public void initializeExecutor(String appId, String executorId, Map<String, String> settings) {
    stock.initializeExecutor(appId, executorId, settings);
  }

  @Override
  public ShuffleMapOutputWriter createMapOutputWriter(int shuffleId, long mapId, int partitions)
      throws IOException {
    spills.checkLengths();
    if (hook.kind == HookedWriter.Kind.SORT) {
      spills.prove();
    }
    boolean joinsSpills = hook.kind == HookedWriter.Kind.UNSAFE && !spills.isEmpty();
    ShuffleMapOutputWriter output = stock.createMapOutputWriter(shuffleId, mapId, partitions);
    return new ShuffleMapOutputWriter() {
      @Override
      public ShufflePartitionWriter getPartitionWriter(int partition) throws IOException {
        ShufflePartitionWriter block = output.getPartitionWriter(partition);
        return joinsSpills ? new JoinedBlock(block, partition) : block;
      }

      @Override
      public MapOutputCommitMessage commitAllPartitions(long[] checksums) throws IOException {
        boolean keepsEarlier = EarlierOutput.keepIfIntact(seals);
        MapOutputCommitMessage commit = output.commitAllPartitions(hook.stockChecksums(checksums));
        finish(commit.getPartitionLengths(), keepsEarlier);
        return commit;
      }

      @Override
      public void abort(Throwable failure) throws IOException {
        output.abort(failure);
      }
    };
  }

  @Override
  public Optional<SingleSpillShuffleMapOutputWriter> createSingleFileMapOutputWriter(
      int shuffleId, long mapId) throws IOException {
    return stock
        .createSingleFileMapOutputWriter(shuffleId, mapId)
        .map(output -> (file, lengths, checksums) -> rename(output, file, lengths, checksums));
  }

  private void rename(
      SingleSpillShuffleMapOutputWriter output, File file, long[] lengths, long[] values)
      throws IOException {
    long[] checksums = hook.stockChecksums(values);
    if (spills.isEmpty()) {
      spills.checkLength(file, Arrays.stream(seals.lengths).sum());
    } else {
      // The writer spilled its very last rows, and nobody knew that the file would be the only one.
      spills.checkLengths();
      spills.prove();
      FileSealer.seal(file, lengths, checksums, seals);
    }
    boolean keepsEarlier = EarlierOutput.keepIfIntact(seals);
    output.transferMapSpillFile(file, lengths, checksums);
    finish(lengths, keepsEarlier);
  }

  /**
   * A file of the bypass writer that has vanished leaves an empty block, which no reader asks for.
   */
  private void finish(long[] lengths, boolean keepsEarlier) {
    for (int partition = 0; partition < lengths.length && !keepsEarlier; partition++) {
      if (lengths[partition] != seals.lengths[partition]) {
        spills.lostBytesOf(partition, lengths[partition], seals.lengths[partition]);
        break;
      }
    }
    onCommit.accept(lengths);
  }

  /** A block that the unsafe writer puts together from the parts in its spills. */
  private final class JoinedBlock implements ShufflePartitionWriter {
    private final ShufflePartitionWriter block;
    private final int partition;

    JoinedBlock(ShufflePartitionWriter block, int partition) {
      this.block = block;
      this.partition = partition;
    }

    /** This merge may decrypt or decompress the parts, so the sums so far say nothing. */
    @Override
    public OutputStream openStream() throws IOException {
      spills.prove();
      Checksum sparks = hook.checksumOf(partition);
      sparks.reset();
      BlockSealer sum = new BlockSealer();
      OutputStream out = new CheckedOutputStream(block.openStream(), sparks);
      return new SealingStream(out, () -> seals.finish(partition, sum), sum);
    }

    /** This one copies them inside the kernel. If they are damaged, the reader finds out. */
    @Override
    public Optional<WritableByteChannelWrapper> openChannelWrapper() throws IOException {
      return block.openChannelWrapper().map(this::withTrailer);
    }

    private WritableByteChannelWrapper withTrailer(WritableByteChannelWrapper stockChannel) {
      return new WritableByteChannelWrapper() {
        @Override
        public WritableByteChannel channel() {
          return stockChannel.channel();
        }

        @Override
        public void close() throws IOException {
          try (WritableByteChannelWrapper closing = stockChannel) {
            byte[] trailer = seals.finish(partition, spilled.apply(partition));
            hook.checksumOf(partition).update(trailer, 0, trailer.length);
            for (ByteBuffer bytes = ByteBuffer.wrap(trailer); bytes.hasRemaining(); ) {
              closing.channel().write(bytes);
            }
          }
        }
      };
    }

    @Override
    public long getNumBytesWritten() {
      return block.getNumBytesWritten();
    }
  }
}
