package io.shuffleseal.spark.internal.ledger;

import org.apache.spark.ShuffleDependency;
import org.apache.spark.api.python.PythonPartitioner;
import org.apache.spark.serializer.JavaSerializer;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/**
 * The hash of a row's bytes, for the shuffles whose rows are known to arrive byte for byte. It is
 * Java because a native call would cost more than hashing a usual row. It is never stored, but the
 * executors of an application must share a byte order, as they must for Spark's own rows.
 */
final class RowHash {
  /** By name, since an application without SQL may lack the class. */
  private static final String SQL_SERIALIZER = "org.apache.spark.sql.execution.UnsafeRowSerializer";

  /** The bytes that a long row gives up in one turn. */
  private static final int STRIPE = 64;

  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;
  private static final long SQUARE_ROOT_OF_THREE = 0xBB67AE8584CAA73BL;

  /** What a shuffle's rows are. */
  enum Kind {
    SQL,
    PYTHON,
    OBJECTS
  }

  private final Kind kind;

  RowHash(Kind kind) {
    this.kind = kind;
  }

  /** For one thread. Null if the rows are only counted. */
  static RowHash forShuffle(ShuffleDependency<?, ?, ?> shuffle, Audit audit) {
    return audit == Audit.CONTENT && !isReadEagerly(shuffle) ? new RowHash(kindOf(shuffle)) : null;
  }

  /** Null unless the serializer is one of Spark's own. */
  static Kind kindOf(ShuffleDependency<?, ?, ?> shuffle) {
    Class<?> serializer = shuffle.serializer().getClass();
    if (serializer == JavaSerializer.class || serializer == KryoSerializer.class) {
      return isBatched(shuffle) ? Kind.PYTHON : Kind.OBJECTS;
    }
    return serializer.getName().equals(SQL_SERIALIZER) ? Kind.SQL : null;
  }

  /** Spark's reader then combines or sorts all the rows before anyone else sees one. */
  static boolean isReadEagerly(ShuffleDependency<?, ?, ?> shuffle) {
    return shuffle.aggregator().isDefined() || shuffle.keyOrdering().isDefined();
  }

  static boolean isBatched(ShuffleDependency<?, ?, ?> shuffle) {
    return shuffle.partitioner() instanceof PythonPartitioner;
  }

  /** In SQL and PySpark the key only names the partition. */
  long of(Object key, Object value) {
    if (kind == Kind.SQL) {
      UnsafeRow row = (UnsafeRow) value;
      return of(row.getBaseObject(), row.getBaseOffset(), row.getSizeInBytes());
    }
    if (kind == Kind.OBJECTS) {
      return mix(absorb(absorb(0, key), value));
    }
    return value instanceof byte[]
        ? of(value, Platform.BYTE_ARRAY_OFFSET, ((byte[]) value).length)
        : 0;
  }

  /** Takes in only what is immutable, and sure to be equal after Spark's own serializers. */
  private static long absorb(long hash, Object part) {
    if (part instanceof Long || part instanceof Integer) {
      return step(hash, ((Number) part).longValue());
    }
    if (part instanceof Double) {
      return step(hash, Double.doubleToLongBits((Double) part));
    }
    return part instanceof String ? step(hash, part.hashCode()) : hash;
  }

  static long of(Object base, long offset, int length) {
    int at = length - length % STRIPE;
    long hash = at == 0 ? length : ofStripes(length, base, offset, offset + at);
    for (; at + Long.BYTES <= length; at += Long.BYTES) {
      hash = step(hash, Platform.getLong(base, offset + at));
    }
    for (; at < length; at++) {
      hash = step(hash, Platform.getByte(base, offset + at));
    }
    return mix(hash);
  }

  /** In four lanes, whose multiplications do not wait for each other. */
  private static long ofStripes(long hash, Object base, long start, long end) {
    long a = 0;
    long b = 0;
    long c = 0;
    long d = 0;
    for (long at = start; at < end; at += STRIPE) {
      a = step(step(a, Platform.getLong(base, at)), Platform.getLong(base, at + 32));
      b = step(step(b, Platform.getLong(base, at + 8)), Platform.getLong(base, at + 40));
      c = step(step(c, Platform.getLong(base, at + 16)), Platform.getLong(base, at + 48));
      d = step(step(d, Platform.getLong(base, at + 24)), Platform.getLong(base, at + 56));
    }
    return step(step(step(step(hash, a), b), c), d);
  }

  /**
   * One to one in each argument, so a change within one word always changes the hash. With a single
   * multiplication, one flipped bit could undo another in the word before.
   */
  private static long step(long hash, long word) {
    return Long.rotateLeft(hash + word * SQUARE_ROOT_OF_THREE, 29) * GOLDEN_RATIO;
  }

  /** Hashes are added up, so related inputs must not give related hashes. */
  static long mix(long value) {
    long product = (value ^ value >>> 32) * GOLDEN_RATIO;
    return product ^ product >>> 29;
  }
}
