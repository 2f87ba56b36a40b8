package io.shuffleseal.spark.internal.executor;

import io.shuffleseal.spark.internal.rpc.Delivery;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;
import org.apache.spark.scheduler.MapStatus;

/** In local mode readers use the driver's own statuses, in an array that does not change. */
public final class LentCopies extends Copies {
  private final BiFunction<Integer, Delivery, Delivery> lend;
  private final IntPredicate isRegistered;

  /** {@code lend} returns the delivery that it is given if that is still up to date. */
  public LentCopies(BiFunction<Integer, Delivery, Delivery> lend, IntPredicate isRegistered) {
    this.lend = lend;
    this.isRegistered = isRegistered;
  }

  @Override
  Copy get(int shuffleId, boolean withMerges) {
    return byShuffle.compute(
        shuffleId,
        (id, known) -> {
          Delivery earlier = known == null ? null : new Delivery(known.statuses, known.manifest);
          Delivery now = lend.apply(id, earlier);
          if (now == null) {
            return null;
          }
          return now == earlier ? known : new Copy((MapStatus[]) now.reply, null, now.manifest);
        });
  }

  @Override
  boolean hasSparkDropped(int shuffleId) {
    return !isRegistered.test(shuffleId);
  }
}
