package io.shuffleseal;

import java.util.Arrays;
import java.util.OptionalInt;

/** A program that checks a known answer and prints the back end. It needs only the jar. */
public final class Probe {
  private Probe() {}

  /** With the argument {@code wait}, it then lives until its input ends. */
  public static void main(String[] arguments) throws Exception {
    long[] lengths = new long[20_000];
    Arrays.fill(lengths, 1);
    lengths[12_345] = 0;
    NonEmptyChecksum.verify(lengths, Algorithm.CRC32, OptionalInt.of(0xc15004a6));
    NonEmptyChecksum.verify(lengths, Algorithm.CRC32C, OptionalInt.of(0x41d14250));
    NonEmptyChecksum.verify(lengths, Algorithm.ADLER32, OptionalInt.of(0xc7bba236));
    System.out.println("backend=" + ShuffleSeal.backend());
    if (Arrays.asList(arguments).contains("wait")) {
      System.out.println("ended by " + System.in.read());
    }
  }
}
