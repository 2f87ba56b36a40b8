package io.shuffleseal.internal;

/**
 * Brings scattered arrays into the cache, as waiting for each in turn takes longer than its hash.
 */
public final class Prefetch {
  private static final int CACHE_LINE = 64;

  /** Keeps the JIT from dropping the loads. */
  @SuppressWarnings("UnusedVariable")
  private int loaded;

  /**
   * Loads a cache line of each array in turn, so that the CPU waits for all of them at once.
   *
   * @param last an index within each array, up to which to load. Reading an array's length has
   *     loaded its first line.
   */
  public void load(byte[][] arrays, int from, int to, int last) {
    int all = 0;
    for (int line = CACHE_LINE; line < last + CACHE_LINE; line += CACHE_LINE) {
      int at = Math.min(line, last);
      for (int i = from; i < to; i++) {
        all |= arrays[i][at];
      }
    }
    loaded |= all;
  }
}
