package io.shuffleseal.retry;

import static io.shuffleseal.retry.Failures.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.retry.StageRetryException.Kind;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class GateTest {
  private final Gate gate = new Gate(BlockLayout.DEFAULT);

  @AfterEach
  void close() {
    gate.close();
  }

  @Test
  void onlyTheCurrentEpochGetsThrough() {
    AtomicInteger purges = new AtomicInteger();
    long incarnation = gate.advance(1, purges::incrementAndGet);
    assertEquals(incarnation, gate.advance(1, purges::incrementAndGet));
    assertEquals(1, purges.get());
    gate.admitWrite(1);
    gate.addResult(1, incarnation, 9);
    assertArrayEquals(new long[] {9}, BlockIdBitmap.read(gate.getResult(1, incarnation, 0, 1), 1));
    assertFails(Kind.STALE_EPOCH, "epoch 0 is over", () -> gate.admitWrite(0));
    assertFails(Kind.FUTURE_EPOCH, "not begun", () -> gate.addResult(2, incarnation, 9));
    assertFails(Kind.RESTARTED, "restarted", () -> gate.getResult(1, ~incarnation, 0, 1));
    assertThrows(IllegalArgumentException.class, () -> gate.advance(-1, purges::incrementAndGet));
  }

  @Test
  void whatAPurgeThrowsIsTheCause() {
    IOException full = new IOException("disk full");
    assertSame(
        full,
        assertFails(
            Kind.CALLBACK_FAILED,
            "disk full",
            () ->
                gate.advance(
                    0,
                    () -> {
                      throw full;
                    })));
    assertFails(Kind.FUTURE_EPOCH, "purge", () -> gate.admitWrite(0));
    assertTrue(
        assertFails(Kind.CALLBACK_FAILED, "purge", () -> gate.advance(0, () -> descend(0)))
            instanceof StackOverflowError);
    gate.advance(0, () -> {});
    gate.admitWrite(0);
  }

  @Test
  void anExceptionThatCannotDescribeItselfIsStillTheCause() {
    Exception mute =
        new Exception() {
          @Override
          public String getMessage() {
            throw new UnsupportedOperationException();
          }
        };
    assertSame(
        mute,
        assertFails(
            Kind.CALLBACK_FAILED,
            "describe",
            () ->
                gate.advance(
                    0,
                    () -> {
                      throw mute;
                    })));
  }

  @Test
  void aClosedGateIsAnError() {
    gate.close();
    assertEquals(
        "the gate is closed",
        assertThrows(IllegalStateException.class, () -> gate.admitWrite(0)).getMessage());
  }

  @Test
  void closingFromACallbackIsAnError() {
    assertFails(Kind.CALLBACK_FAILED, "closed during a call", () -> gate.advance(0, gate::close));
    assertThrows(IllegalStateException.class, () -> gate.admitWrite(0));
  }

  @Test
  void closingDuringACallIsAnErrorAndTheCallFinishes() throws Exception {
    CountDownLatch purging = new CountDownLatch(1);
    CountDownLatch closed = new CountDownLatch(1);
    long incarnation = gate.advance(0, () -> {});
    CompletableFuture<Long> advance =
        CompletableFuture.supplyAsync(
            () ->
                gate.advance(
                    1,
                    () -> {
                      purging.countDown();
                      closed.await();
                    }));
    assertTrue(purging.await(1, TimeUnit.MINUTES));
    assertThrows(IllegalStateException.class, gate::close);
    assertThrows(IllegalStateException.class, () -> gate.admitWrite(1));
    closed.countDown();
    assertEquals(incarnation, advance.get(1, TimeUnit.MINUTES));
  }

  private static int descend(int depth) {
    return depth < 0 ? 0 : descend(depth + 1) + 1;
  }
}
