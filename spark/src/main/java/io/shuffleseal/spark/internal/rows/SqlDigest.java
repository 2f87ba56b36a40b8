package io.shuffleseal.spark.internal.rows;

import org.apache.spark.sql.catalyst.expressions.UnsafeRow;

/** The digest of a SQL shuffle, whose keys are the partitions and whose values are unsafe rows. */
final class SqlDigest extends RowDigest {
  private final char[] columns;

  private SqlDigest(String order) {
    columns = order.toCharArray();
  }

  /** Takes one of the {@link DigestOrders}, and returns null for {@code NONE}. */
  static RowDigest of(String order) {
    return order.equals(DigestOrders.NONE) ? null : new SqlDigest(order);
  }

  @Override
  void add(Object key, Object value) {
    if (!(value instanceof UnsafeRow) || !(key instanceof Integer)) {
      giveUp();
      return;
    }
    UnsafeRow row = (UnsafeRow) value;
    long partition = (Integer) key;
    long bytes = RowHash.of(row.getBaseObject(), row.getBaseOffset(), row.getSizeInBytes());
    long whole = RowHash.mix(RowHash.step(bytes, partition));
    boolean hasCore = columns.length > 0 && columns.length == row.numFields();
    addRow(whole, hasCore ? RowHash.mix(RowHash.step(coreOf(row), partition)) : whole);
  }

  private long coreOf(UnsafeRow row) {
    long hash = 0;
    for (int column = 0; column < columns.length; column++) {
      if (columns[column] == DigestOrders.LEFT_OUT || row.isNullAt(column)) {
        continue;
      }
      long field = row.getLong(column);
      if (columns[column] == DigestOrders.VARIABLE) {
        // The field has the offset of the bytes, which the columns before it move, and their size.
        field = RowHash.of(row.getBaseObject(), row.getBaseOffset() + (field >>> 32), (int) field);
      }
      hash = RowHash.step(hash + column + 1, field);
    }
    return hash;
  }
}
