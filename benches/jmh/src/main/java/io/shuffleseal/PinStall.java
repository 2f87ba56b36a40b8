package io.shuffleseal;

import java.util.Random;
import java.util.concurrent.TimeUnit;

/**
 * Prints three times in milliseconds: the longest that an allocating thread waited on its own, the
 * same while another checksummed 2^24 lengths over and over, and the mean time of one such
 * checksum, which is what a single pin would last.
 */
public final class PinStall {
  private static volatile boolean measuring = true;
  static volatile byte[] garbage;

  private PinStall() {}

  public static void main(String[] arguments) throws InterruptedException {
    long[] lengths = Inputs.lengths(new Random(1), NonEmptyChecksum.MAX_PARTITIONS, "50");
    NonEmptyChecksum.compute(lengths, Algorithm.CRC32);
    allocateFor(1);
    System.out.println(allocateFor(1) / 1e6);

    long[] calls = {0};
    Thread checksums =
        new Thread(
            () -> {
              for (; measuring; calls[0]++) {
                NonEmptyChecksum.compute(lengths, Algorithm.CRC32);
              }
            });
    long start = System.nanoTime();
    checksums.start();
    long longest = allocateFor(1);
    measuring = false;
    checksums.join();
    long elapsed = System.nanoTime() - start;
    System.out.println(longest / 1e6);
    System.out.println(elapsed / 1e6 / calls[0]);
  }

  /** Returns the longest that one allocation took, in nanoseconds. */
  private static long allocateFor(int seconds) {
    long longest = 0;
    long now = System.nanoTime();
    for (long end = now + TimeUnit.SECONDS.toNanos(seconds); now < end; ) {
      long before = now;
      garbage = new byte[8192];
      now = System.nanoTime();
      longest = Math.max(longest, now - before);
    }
    return longest;
  }
}
