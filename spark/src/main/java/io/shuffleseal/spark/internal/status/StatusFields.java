package io.shuffleseal.spark.internal.status;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** The private fields of one of Spark's status classes, all of which must be known. */
final class StatusFields {
  /** Spark has this field from 4.1, and takes its value as a last argument wherever it builds. */
  private static final String CHECKSUM_VALUE = "_checksumVal";

  private final Map<String, Field> fields = new HashMap<>();
  private final Field checksumValue;

  /**
   * A field that we don't know may decide what gets fetched, and the seal would not cover it.
   *
   * @param known the type of each field, by name
   * @throws UnsupportedOperationException if the class has other fields
   */
  StatusFields(Class<?> owner, Map<String, Class<?>> known) {
    for (Field field : owner.getDeclaredFields()) {
      if (!Modifier.isStatic(field.getModifiers())) {
        String name = field.getName();
        if (field.getType() != (name.equals(CHECKSUM_VALUE) ? long.class : known.get(name))) {
          throw unknown(owner, "has the field " + field.getType().getTypeName() + " " + name);
        }
        field.setAccessible(true);
        fields.put(name, field);
      }
    }
    for (String name : known.keySet()) {
      if (!fields.containsKey(name)) {
        throw unknown(owner, "lacks the field " + name);
      }
    }
    checksumValue = fields.get(CHECKSUM_VALUE);
  }

  static UnsupportedOperationException unknown(Class<?> owner, String finding) {
    return new UnsupportedOperationException(
        "unknown status layout: this Spark's " + owner.getName() + " " + finding);
  }

  Object get(Object status, String name) {
    return reflect(() -> fields.get(name).get(status));
  }

  void set(Object status, String name, Object value) {
    reflect(
        () -> {
          fields.get(name).set(status, value);
          return null;
        });
  }

  /** For a hot path: the JIT turns a constant handle into a plain load. */
  MethodHandle getter(String name) {
    return reflect(() -> MethodHandles.lookup().unreflectGetter(fields.get(name)));
  }

  long checksumValue(Object status) {
    return checksumValue == null ? 0 : reflect(() -> checksumValue.getLong(status));
  }

  void setChecksumValue(Object status, long value) {
    if (checksumValue != null) {
      set(status, CHECKSUM_VALUE, value);
    }
  }

  /** The parameters or arguments of a constructor, less the last if this Spark lacks it. */
  <T> T[] withChecksumValueIfAny(T[] all) {
    return checksumValue != null ? all : Arrays.copyOf(all, all.length - 1);
  }

  static <T> T reflect(Reflection<T> reflection) {
    try {
      return reflection.run();
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("could not reach into a map status", e);
    }
  }

  interface Reflection<T> {
    T run() throws ReflectiveOperationException;
  }
}
