package io.shuffleseal.internal;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Spots a half-copied library. Linux's loader maps one unchecked, and the JVM dies of SIGBUS. */
final class ElfFile {
  private static final int HEADER_BYTES = 64;

  /** The magic number, then the marks of 64 bits and of little-endian order. */
  private static final long IDENTITY = 0x01_02_464C457FL;

  private static final int SECTION_TABLE_OFFSET = 40;
  private static final int SECTION_ENTRY_BYTES = 58;
  private static final int SECTION_COUNT = 60;

  private ElfFile() {}

  /** Whether the file ends before its section table does, which linkers put last. */
  static boolean isTruncated(File file) {
    try (RandomAccessFile in = new RandomAccessFile(file, "r")) {
      byte[] bytes = new byte[HEADER_BYTES];
      in.readFully(bytes);
      return isTruncated(bytes, in.length());
    } catch (IOException | SecurityException e) {
      // The loader refuses such a file itself, and says why.
      return false;
    }
  }

  /** The same for a file's contents. No library of any format is shorter than the header. */
  static boolean isTruncated(byte[] contents) {
    return contents.length < HEADER_BYTES || isTruncated(contents, contents.length);
  }

  private static boolean isTruncated(byte[] start, long fileLength) {
    ByteBuffer header = ByteBuffer.wrap(start).order(ByteOrder.LITTLE_ENDIAN);
    long table = (long) header.getChar(SECTION_ENTRY_BYTES) * header.getChar(SECTION_COUNT);
    return (header.getLong(0) & 0xFFFF_FFFF_FFFFL) == IDENTITY
        && fileLength < header.getLong(SECTION_TABLE_OFFSET) + table;
  }
}
