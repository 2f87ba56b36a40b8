package io.shuffleseal.spark.internal.blocks;

import io.shuffleseal.spark.internal.hooks.CometManager;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.ObjLongConsumer;
import org.apache.spark.TaskContext;

/** Seals the data file of one of Comet's own writers, as that commits it. */
final class CometCommits implements CometManager.Commits {
  /** The lengths that this thread's latest map has made its status from. */
  private static final class Committed {
    final MapSeals seals;
    final long[] lengths;

    Committed(MapSeals seals, long[] lengths) {
      this.seals = seals;
      this.lengths = lengths;
    }
  }

  private static final ThreadLocal<Committed> LATEST = new ThreadLocal<>();
  private final ObjLongConsumer<TaskContext> onDigest;

  CometCommits(ObjLongConsumer<TaskContext> onDigest) {
    this.onDigest = onDigest;
  }

  @Override
  public void commit(
      int shuffleId, long mapId, long[] lengths, long[] checksums, File data, Runnable stock) {
    LATEST.remove();
    MapSeals seals = new MapSeals(shuffleId, mapId, lengths.length);
    boolean keepsEarlier;
    try {
      FileSealer.seal(data, lengths, checksums, seals);
      keepsEarlier = EarlierOutput.keepIfIntact(seals);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    stock.run();
    Sealing.subtractTrailers(lengths);
    LATEST.set(new Committed(seals, lengths));
    if (!keepsEarlier && TaskContext.get() != null) {
      onDigest.accept(TaskContext.get(), seals.digest());
    }
  }

  /** The status is made by now. Spark pushes by the same array, and needs the trailers in it. */
  @Override
  public void locating(int shuffleId, long mapId) {
    Committed committed = LATEST.get();
    LATEST.remove();
    if (committed != null
        && committed.seals.shuffleId == shuffleId
        && committed.seals.mapId == mapId) {
      Sealing.addTrailers(committed.lengths);
    }
  }
}
