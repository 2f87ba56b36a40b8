package io.shuffleseal.uniffle;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.live.App;
import java.util.Arrays;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;

class StartUpTest {
  private static final String PLUGINS = "spark.plugins";

  @Test
  void unknownClientIsRefusedWithAllThatItLacks() {
    ClientInternals.Classes changed =
        name -> {
          if (name.equals(ClientInternals.HANDLE)) {
            throw new ClassNotFoundException(name);
          }
          return name.startsWith("org.apache.spark") ? Object.class : Class.forName(name);
        };

    String message =
        assertThrows(UnsupportedOperationException.class, () -> new ClientInternals(changed))
            .getMessage();

    for (String lack :
        Arrays.asList(
            "the class " + ClientInternals.HANDLE,
            "the field " + ClientInternals.READER + ".partitionToExpectBlocks",
            "the field " + ClientInternals.WRITER + ".partitionLengths or shuffleTaskStats",
            ".getTaskAttemptIdForBlockId(int, int)")) {
      assertTrue(message.contains(lack), message);
    }
    assertFalse(message.contains("getShuffleAssignments"), message);
  }

  @Test
  void sparkFourIsRefused() {
    String message =
        assertThrows(UnsupportedOperationException.class, () -> SetUp.requireSpark3("4.0.0"))
            .getMessage();
    assertTrue(message.contains("needs Spark 3, but this is Spark 4.0.0"), message);
  }

  @Test
  void usersOwnPluginsStay() {
    SparkConf conf = SetUp.prepare(new SparkConf(false).set(PLUGINS, "com.example.Theirs"), true);
    assertEquals("com.example.Theirs," + App.PLUGIN, conf.get(PLUGINS));
  }

  @Test
  void unifflesOwnRetriesAreSwitchedOff() {
    String key = "spark.rss.client.reassign.enabled";
    assertEquals("false", SetUp.prepare(new SparkConf(false).set(key, "TRUE"), true).get(key));
  }

  @Test
  void pluginThatIsSwitchedOffIsRefused() {
    SparkConf conf = new SparkConf(false).set(App.ENABLED, "false");
    String message =
        assertThrows(IllegalArgumentException.class, () -> SetUp.prepare(conf, true)).getMessage();
    assertTrue(message.contains(App.ENABLED + " is off"), message);
  }
}
