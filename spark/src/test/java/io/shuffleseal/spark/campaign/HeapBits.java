package io.shuffleseal.spark.campaign;

import io.shuffleseal.spark.internal.status.Internals;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.spark.storage.BlockManagerId;

/**
 * Every bit of every number that an object reaches, short of its location. That includes what no
 * stream carries, such as a Roaring container's count and a hash table's size.
 */
final class HeapBits {
  private final List<Bit> bits = new ArrayList<>();
  private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());

  private HeapBits() {}

  static List<Bit> of(Object root) {
    HeapBits walk = new HeapBits();
    walk.visit(root);
    return walk.bits;
  }

  private void visit(Object owner) {
    if (owner == null || owner instanceof BlockManagerId || !seen.add(owner)) {
      return;
    }
    if (owner.getClass().isArray()) {
      for (int i = 0; i < Array.getLength(owner); i++) {
        int index = i;
        visitSlot(() -> Array.get(owner, index), value -> Array.set(owner, index, value));
      }
    }
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers()) && !type.getName().startsWith("java.")) {
          visitSlot(() -> Internals.get(owner, field), value -> Internals.set(owner, field, value));
        }
      }
    }
  }

  private void visitSlot(Supplier<Object> getter, Consumer<Object> setter) {
    Object value = getter.get();
    for (int bit = 0; bit < width(value); bit++) {
      bits.add(new Bit(getter, setter, 1L << bit));
    }
    if (width(value) == 0) {
      visit(value);
    }
  }

  private static int width(Object value) {
    if (value instanceof Byte) {
      return Byte.SIZE;
    } else if (value instanceof Character) {
      return Character.SIZE;
    } else if (value instanceof Integer) {
      return Integer.SIZE;
    }
    return value instanceof Long ? Long.SIZE : 0;
  }

  private static Object flipped(Object value, long mask) {
    if (value instanceof Byte) {
      return (byte) ((Byte) value ^ mask);
    } else if (value instanceof Character) {
      return (char) ((Character) value ^ mask);
    } else if (value instanceof Integer) {
      return (int) ((Integer) value ^ mask);
    }
    return (Long) value ^ mask;
  }

  static final class Bit {
    private final Supplier<Object> getter;
    private final Consumer<Object> setter;
    private final long mask;

    private Bit(Supplier<Object> getter, Consumer<Object> setter, long mask) {
      this.getter = getter;
      this.setter = setter;
      this.mask = mask;
    }

    void flip() {
      setter.accept(flipped(getter.get(), mask));
    }

    boolean isSet() {
      Object value = getter.get();
      long number = value instanceof Character ? (Character) value : ((Number) value).longValue();
      return (number & mask) != 0;
    }
  }
}
