package io.shuffleseal.spark.internal.rows;

import java.nio.LongBuffer;
import java.util.Arrays;

/** What one task has written and read, as it travels with the task's result. */
final class TaskFacts {
  /** The rows of a reader that has not come to its end. */
  static final long STOPPED_EARLY = -1;

  /** A read is its shuffle, the ends of its maps and of its partitions, and its rows. */
  static final int READ_LENGTH = 6;

  final MapFacts written;

  /** One read after another. */
  final long[] reads;

  TaskFacts(MapFacts written, long[] reads) {
    this.written = written;
    this.reads = reads;
  }

  long[] encode() {
    LongBuffer out = LongBuffer.allocate(MapFacts.ENCODED_LENGTH + reads.length);
    written.writeTo(out);
    return out.put(reads).array();
  }

  /** Takes null for a task that has sent nothing. */
  static TaskFacts decode(long[] numbers) {
    if (numbers == null) {
      return new TaskFacts(MapFacts.unknown(), new long[0]);
    }
    return new TaskFacts(
        MapFacts.readFrom(LongBuffer.wrap(numbers)),
        Arrays.copyOfRange(numbers, MapFacts.ENCODED_LENGTH, numbers.length));
  }
}
