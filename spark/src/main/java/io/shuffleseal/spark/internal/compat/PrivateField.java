package io.shuffleseal.spark.internal.compat;

import java.lang.reflect.Field;

/** A field of one of Spark's classes, which an unknown release may lack. */
final class PrivateField {
  private final Class<?> owner;
  private final String name;
  private volatile Field field;

  PrivateField(Class<?> owner, String name) {
    this.owner = owner;
    this.name = name;
  }

  Field require() {
    if (field == null) {
      try {
        Field found = owner.getDeclaredField(name);
        found.setAccessible(true);
        field = found;
      } catch (NoSuchFieldException e) {
        throw new UnsupportedOperationException(owner.getName() + " has no field " + name, e);
      }
    }
    return field;
  }

  Object get(Object instance) {
    try {
      return require().get(instance);
    } catch (IllegalAccessException e) {
      throw new UnsupportedOperationException("cannot read " + field, e);
    }
  }

  void set(Object instance, Object value) {
    try {
      require().set(instance, value);
    } catch (IllegalAccessException e) {
      throw new UnsupportedOperationException("cannot set " + field, e);
    }
  }
}
