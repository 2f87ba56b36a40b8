package io.shuffleseal.retry;

/** Sets of block ids as Uniffle sends them: the legacy form of {@code Roaring64NavigableMap}. */
public final class BlockIdBitmap {
  private BlockIdBitmap() {}

  /** Serializes block ids, given in any order. */
  public static byte[] write(long... blockIds) {
    RetryNative.require();
    return RetryNative.writeBitmap(blockIds);
  }

  /**
   * Reads block ids, in ascending order. No bytes at all is the empty set.
   *
   * @param maxIds the most to accept, since a few bytes can stand for billions of ids
   * @throws StageRetryException {@code MALFORMED} or {@code TOO_LARGE}
   */
  public static long[] read(byte[] bitmap, int maxIds) {
    RetryNative.require();
    return RetryNative.readBitmap(bitmap, maxIds);
  }
}
