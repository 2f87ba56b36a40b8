package io.shuffleseal.retry;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.function.Executable;

final class Failures {
  private Failures() {}

  /** Asserts that the call fails with this kind and these words, and returns the cause. */
  static Throwable assertFails(StageRetryException.Kind kind, String words, Executable call) {
    StageRetryException failure = assertThrows(StageRetryException.class, call);
    assertEquals(kind, failure.kind(), failure.getMessage());
    assertTrue(failure.getMessage().contains(words), failure.getMessage());
    return failure.getCause();
  }
}
