package io.shuffleseal;

import java.util.zip.Checksum;

/** The Castagnoli CRC, which Java 8 lacks. It takes four bytes a step. */
final class Crc32c implements Checksum {
  private static final int REFLECTED_POLYNOMIAL = 0x82F63B78;

  /** Entry {@code 256 * k + b} is the effect of byte b with k bytes after it. */
  private static final int[] TABLE = table();

  private int register = -1;

  @Override
  public void update(int value) {
    register = (register >>> 8) ^ TABLE[(register ^ value) & 0xFF];
  }

  @Override
  public void update(byte[] bytes, int offset, int length) {
    int end = offset + length;
    int at = offset;
    int crc = register;
    for (; at <= end - 4; at += 4) {
      crc =
          TABLE[768 + ((crc ^ bytes[at]) & 0xFF)]
              ^ TABLE[512 + (((crc >>> 8) ^ bytes[at + 1]) & 0xFF)]
              ^ TABLE[256 + (((crc >>> 16) ^ bytes[at + 2]) & 0xFF)]
              ^ TABLE[((crc >>> 24) ^ bytes[at + 3]) & 0xFF];
    }
    register = crc;
    for (; at < end; at++) {
      update(bytes[at]);
    }
  }

  @Override
  public long getValue() {
    return Integer.toUnsignedLong(~register);
  }

  @Override
  public void reset() {
    register = -1;
  }

  /** Goes on from a CRC that was computed elsewhere. */
  void resume(int value) {
    register = ~value;
  }

  private static int[] table() {
    int[] table = new int[4 * 256];
    for (int entry = 0; entry < table.length; entry++) {
      int crc = entry < 256 ? entry : table[entry - 256];
      for (int bit = 0; bit < 8; bit++) {
        crc = (crc >>> 1) ^ (-(crc & 1) & REFLECTED_POLYNOMIAL);
      }
      table[entry] = crc;
    }
    return table;
  }
}
