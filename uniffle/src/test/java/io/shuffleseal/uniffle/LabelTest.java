package io.shuffleseal.uniffle;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import org.junit.jupiter.api.Test;

class LabelTest {
  private static final String TEXT = new Label(3, 1_234_567).text(42);

  @Test
  void labelComesBackFromItsText() {
    Label label = Label.parse(TEXT, 42).get();
    assertEquals(3, label.epoch);
    assertEquals(1_234_567, label.blockTaskId);
  }

  @Test
  void labelOfAnotherMapIsRefused() {
    assertFalse(Label.parse(TEXT, 43).isPresent());
  }

  @Test
  void everyFlippedBitAndEveryCutIsRefused() {
    for (int at = 0; at < TEXT.length(); at++) {
      assertFalse(Label.parse(TEXT.substring(0, at), 42).isPresent(), "cut at " + at);
      for (int bit = 0; bit < Character.SIZE; bit++) {
        char[] damaged = TEXT.toCharArray();
        damaged[at] = (char) (damaged[at] ^ 1 << bit);
        assertFalse(Label.parse(new String(damaged), 42).isPresent(), new String(damaged));
      }
    }
  }
}
