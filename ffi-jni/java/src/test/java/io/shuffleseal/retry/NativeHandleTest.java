package io.shuffleseal.retry;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class NativeHandleTest {
  private final List<Long> freed = new ArrayList<>();
  private final NativeHandle handle = new NativeHandle("thing", 7, freed::add);

  @Test
  void freesOnceHoweverOftenItIsClosedOrUsed() {
    handle.close();
    handle.close();
    assertThrows(IllegalStateException.class, () -> handle.run(address -> {}));
    assertEquals(Collections.singletonList(7L), freed);
  }

  @Test
  void freesOnlyWhenTheLastCallHasEnded() {
    handle.run(
        outer -> {
          assertThrows(IllegalStateException.class, () -> handle.run(inner -> handle.close()));
          assertTrue(freed.isEmpty());
        });
    assertEquals(Collections.singletonList(7L), freed);
  }
}
