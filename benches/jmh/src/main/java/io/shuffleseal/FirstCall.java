package io.shuffleseal;

import java.util.Random;

/**
 * Prints the milliseconds of a new JVM's first checksum, which loads the library, and its second.
 */
public final class FirstCall {
  private FirstCall() {}

  public static void main(String[] arguments) {
    long[] lengths = Inputs.lengths(new Random(1), 2000, "50");
    for (int call = 0; call < 2; call++) {
      long start = System.nanoTime();
      NonEmptyChecksum.compute(lengths, Algorithm.CRC32);
      long end = System.nanoTime();
      System.out.println((end - start) / 1e6);
    }
  }
}
