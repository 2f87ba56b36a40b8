package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.zip.Adler32;
import org.apache.spark.storage.ShuffleChecksumBlockId;

/** What the tests of sealed blocks expect of a job that meets a bad one. */
public final class BadBlocks {
  private BadBlocks() {}

  /** Damages one map, and expects the right rows at the price of rerunning just that one. */
  public static String assertHealed(App app, Rows rows, FileFault fault) {
    fault.strike(rows.shuffle, new SplittableRandom(fault.ordinal()));
    return assertHealed(app, rows.expected, rows::read, rows.shuffle);
  }

  /** For a shuffle that has one damaged map. Returns the incident. */
  static String assertHealed(
      App app, List<String> expected, Supplier<List<String>> job, Shuffle shuffle) {
    app.log.clear();
    int dropped = app.removedBlockManagers();
    assertEquals(expected, job.get());
    assertEquals(1, shuffle.rerunMaps());
    assertEquals(dropped, app.removedBlockManagers());
    assertEquals(Arrays.asList(), app.log.doubts());
    return assertOneIncident(app, "Cure: rerunning the map");
  }

  static String assertOneIncident(App app, String... parts) {
    List<String> incidents = app.log.badBlocks();
    assertEquals(1, incidents.size(), incidents::toString);
    assertSays(incidents.get(0), parts);
    return incidents.get(0);
  }

  static void assertSays(String text, String... parts) {
    for (String part : parts) {
      assertTrue(text.contains(part), () -> "\"" + part + "\" is not in: " + text);
    }
  }

  /** Spark's {@code .checksum} file must have the Adler-32 of each partition's final bytes. */
  static void assertSparksChecksumsFit(Shuffle shuffle, int map) throws IOException {
    String name = new ShuffleChecksumBlockId(shuffle.id, shuffle.statuses()[map].mapId(), 0).name();
    LongBuffer stored = longsOf(Shuffle.file(name + ".ADLER32"));
    LongBuffer offsets = longsOf(shuffle.indexFile(map));
    byte[] data = Files.readAllBytes(shuffle.dataFile(map));
    for (int partition = 0; partition < shuffle.partitions; partition++) {
      Adler32 sum = new Adler32();
      int start = (int) offsets.get(partition);
      sum.update(data, start, (int) offsets.get(partition + 1) - start);
      assertEquals(sum.getValue(), stored.get(partition), "partition " + partition);
    }
  }

  private static LongBuffer longsOf(Path file) throws IOException {
    return ByteBuffer.wrap(Files.readAllBytes(file)).asLongBuffer();
  }
}
