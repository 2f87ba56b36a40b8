package io.shuffleseal.retry;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;

/** Owns a native object, and frees it once: when it is closed and no call is using it. */
final class NativeHandle {
  private static final int CLOSED = Integer.MIN_VALUE;

  private final String name;
  private final long address;
  private final LongConsumer free;

  /** The number of calls in progress, with {@link #CLOSED} set once no more may start. */
  private final AtomicInteger state = new AtomicInteger();

  NativeHandle(String name, long address, LongConsumer free) {
    this.name = name;
    this.address = address;
    this.free = free;
  }

  <T> T call(LongFunction<T> method) {
    enter();
    try {
      return method.apply(address);
    } finally {
      leave();
    }
  }

  void run(LongConsumer method) {
    enter();
    try {
      method.accept(address);
    } finally {
      leave();
    }
  }

  /** Never waits for the calls in progress, since the caller may be a callback of one. */
  void close() {
    int before = state.getAndUpdate(calls -> calls | CLOSED);
    if (before == 0) {
      free.accept(address);
    } else if (before > 0) {
      throw new IllegalStateException(
          "the "
              + name
              + " was closed during a call; it takes no more, and is freed when that ends");
    }
  }

  private void enter() {
    if (state.getAndUpdate(calls -> calls < 0 ? calls : calls + 1) < 0) {
      throw new IllegalStateException("the " + name + " is closed");
    }
  }

  private void leave() {
    if (state.decrementAndGet() == CLOSED) {
      free.accept(address);
    }
  }
}
