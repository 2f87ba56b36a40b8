package io.shuffleseal.spark.campaign;

import io.shuffleseal.spark.internal.status.Internals;
import io.shuffleseal.spark.internal.status.ReadCheck;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.spark.scheduler.MapStatus;

/** Damages statuses outside any job, and prints what each defence made of that, as Markdown. */
public final class OfflineCampaign {
  private static final int SEEDED_FAULTS_OF_A_KIND = 500_000;
  private static final String STOCK = "stock Spark";
  private static final String PATCH = "the patch's checksum";
  private static final String SEAL = "shuffle-seal";

  private final List<Subject> subjects = Subject.all();
  private final Table<Outcome> table = new Table<>(Outcome.values(), "Faults", "Defence");
  private long ourSilentCases;

  private OfflineCampaign() {}

  /** Exits with 1 if a fault passed our seal and changed what gets fetched. */
  public static void main(String[] arguments) {
    // Spark logs each stream that it rejects.
    Configurator.setRootLevel(Level.OFF);
    OfflineCampaign campaign = new OfflineCampaign();
    campaign.inStreams("every bit of the stream", (subject, stream) -> everyBit(stream));
    campaign.inStreams("2 to 8 bits", campaign.seeded(1, OfflineCampaign::flipSeveralBits));
    campaign.inStreams("a zeroed range", campaign.seeded(2, OfflineCampaign::zeroRange));
    campaign.onTheHeap("every bit on the heap");
    System.out.println(campaign.table);
    if (campaign.ourSilentCases > 0) {
      System.err.println(campaign.ourSilentCases + " faults passed the seal unnoticed");
      System.exit(1);
    }
  }

  /** Stock and stamped statuses differ in length, so each gets faults of its own. */
  private void inStreams(String faults, BiFunction<Subject, byte[], Stream<byte[]>> damage) {
    for (Subject subject : subjects) {
      damage
          .apply(subject, Internals.serialize(subject.stock))
          .forEach(stream -> countWithoutSeal(faults, subject, Arrival.of(subject, stream)));
      damage
          .apply(subject, Internals.serialize(subject.stamped))
          .map(stream -> Arrival.of(subject, stream).map(subject::sealed).orElse(Outcome.REJECTED))
          .forEach(outcome -> count(faults, SEAL, outcome));
    }
  }

  /** Each fault strikes after the full check, so a reader's cheap check must find it as well. */
  private void onTheHeap(String faults) {
    for (Subject subject : subjects) {
      for (HeapBits.Bit bit : HeapBits.of(subject.stock)) {
        bit.flip();
        countWithoutSeal(faults, subject, Optional.of(subject.stock));
        bit.flip();
      }
      for (HeapBits.Bit bit : HeapBits.of(subject.stamped)) {
        ReadCheck executor = subject.afterFullCheck();
        bit.flip();
        Outcome outcome = subject.sealed(subject.stamped);
        Outcome unchecked = subject.unchecked(subject.stamped);
        if (unchecked.isSilent()) {
          int partition = subject.affectedPartition(subject.stamped);
          if (!subject.findsDamage(executor, partition)) {
            outcome = unchecked;
          }
        }
        count(faults, SEAL, outcome);
        bit.flip();
      }
    }
  }

  private static Stream<byte[]> everyBit(byte[] stream) {
    return IntStream.range(0, stream.length * Byte.SIZE)
        .mapToObj(bit -> damaged(stream, copy -> flip(copy, bit)));
  }

  private BiFunction<Subject, byte[], Stream<byte[]>> seeded(
      long seed, BiConsumer<byte[], SplittableRandom> fault) {
    SplittableRandom random = new SplittableRandom(seed);
    int perShare =
        (SEEDED_FAULTS_OF_A_KIND - 1) / subjects.stream().mapToInt(Subject::share).sum() + 1;
    return (subject, stream) ->
        Stream.generate(() -> damaged(stream, copy -> fault.accept(copy, random)))
            .filter(copy -> !Arrays.equals(copy, stream))
            .limit((long) perShare * subject.share());
  }

  /** Half of the time within 64 bits, as a burst, since scattered bits mostly hit the header. */
  private static void flipSeveralBits(byte[] stream, SplittableRandom random) {
    int bits = stream.length * Byte.SIZE;
    int span = random.nextBoolean() ? Long.SIZE : bits;
    int start = random.nextInt(bits - span + 1);
    for (int left = random.nextInt(2, 9); left > 0; left--) {
      flip(stream, start + random.nextInt(span));
    }
  }

  /** Up to 2, 4, 8, and so on to 4,096 bytes, each as often. */
  private static void zeroRange(byte[] stream, SplittableRandom random) {
    int start = random.nextInt(stream.length);
    int length = 1 + random.nextInt(2 << random.nextInt(12));
    Arrays.fill(stream, start, Math.min(stream.length, start + length), (byte) 0);
  }

  private static void flip(byte[] stream, int bit) {
    stream[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
  }

  private static byte[] damaged(byte[] stream, Consumer<byte[]> fault) {
    byte[] copy = stream.clone();
    fault.accept(copy);
    return copy;
  }

  private void countWithoutSeal(String faults, Subject subject, Optional<MapStatus> arrived) {
    Outcome unchecked = arrived.map(subject::unchecked).orElse(Outcome.REJECTED);
    count(faults, STOCK, unchecked);
    count(faults, PATCH, arrived.map(it -> subject.patched(it, unchecked)).orElse(unchecked));
  }

  private void count(String faults, String defence, Outcome outcome) {
    table.count(outcome, faults, defence);
    if (defence.equals(SEAL) && outcome.isSilent()) {
      ourSilentCases++;
    }
  }
}
