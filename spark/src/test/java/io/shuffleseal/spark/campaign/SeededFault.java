package io.shuffleseal.spark.campaign;

import io.shuffleseal.spark.internal.status.Internals;
import io.shuffleseal.spark.live.Place;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.spark.scheduler.MapStatus;

/** Damage to one status on the heap, which a seed decides. It is the same in every JVM. */
final class SeededFault implements Place.Damage {
  private static final long serialVersionUID = 1L;

  private final long seed;

  SeededFault(long seed) {
    this.seed = seed;
  }

  @Override
  public void apply(MapStatus[] statuses, int partitions) {
    SplittableRandom random = new SplittableRandom(seed);
    MapStatus victim = statuses[random.nextInt(statuses.length)];
    List<HeapBits.Bit> bits = HeapBits.of(victim);
    switch (random.nextInt(4)) {
      case 0:
        bits.get(random.nextInt(bits.size())).flip();
        break;
      case 1:
        random.ints(0, bits.size()).distinct().limit(8).forEach(bit -> bits.get(bit).flip());
        break;
      case 2:
        // From a bit that is set, so that something changes.
        int[] set = IntStream.range(0, bits.size()).filter(bit -> bits.get(bit).isSet()).toArray();
        bits.stream()
            .skip(set[random.nextInt(set.length)])
            .limit(8L << random.nextInt(7))
            .filter(HeapBits.Bit::isSet)
            .forEach(HeapBits.Bit::flip);
        break;
      default:
        int[] filled =
            IntStream.range(0, partitions).filter(p -> victim.getSizeForBlock(p) != 0).toArray();
        Internals.flip(victim, filled[random.nextInt(filled.length)]);
    }
  }
}
