package io.shuffleseal.spark.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.shuffleseal.spark.internal.status.Internals;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each of Spark's writers seals its blocks, under each codec, however it spills and merges. */
class BlockWritersIT {
  /** No spill, several, and one that takes a map's very last row. */
  private static final int[] SPILL_AFTER = {Integer.MAX_VALUE, 700, Rows.COUNT / Rows.MAPS};

  private static SparkConf conf(String codec, String setting) {
    SparkConf conf = Writer.conf(codec);
    return setting == null ? conf : conf.set(setting.split("=", 2)[0], setting.split("=", 2)[1]);
  }

  @ParameterizedTest
  @CsvSource({"lz4,", "zstd, spark.io.encryption.enabled=true"})
  void healthyJobHasStockSparksSizesAndADamagedOneIsHealed(String codec, String setting)
      throws IOException {
    List<String> stockSizes = new ArrayList<>();
    try (App stock = new App(conf(codec, setting))) {
      for (Writer writer : Writer.values()) {
        for (int spillAfter : SPILL_AFTER) {
          stockSizes.add(sizesOf(writer.rows(stock, spillAfter)));
        }
      }
    }
    try (App app = new App(App.withPlugin(conf(codec, setting)))) {
      for (Writer writer : Writer.values()) {
        Rows rows = null;
        for (int spillAfter : SPILL_AFTER) {
          app.log.clear();
          rows = writer.rows(app, spillAfter);
          assertEquals(stockSizes.remove(0), sizesOf(rows), writer + " " + spillAfter);
          assertEquals(rows.expected, rows.read());
          Repairs.assertNoAlarm(app);
          if (!codec.equals("none")) {
            BadBlocks.assertSparksChecksumsFit(rows.shuffle, 0);
          }
        }
        BadBlocks.assertHealed(app, rows, FileFault.BIT_IN_DATA);
        assertTrue(writer.survivesTemporaryFault(app, FileFault.BIT_IN_DATA, 1), writer::name);
        assertEquals(2, app.log.badBlocks().size(), app.log.badBlocks()::toString);
      }
    }
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({
    "snappy, spark.shuffle.unsafe.fastMergeEnabled=false",
    "lzf, spark.file.transferTo=false",
    "none, spark.shuffle.checksum.enabled=false"
  })
  void soItIsUnderRarerSettings(String codec, String setting) throws IOException {
    healthyJobHasStockSparksSizesAndADamagedOneIsHealed(codec, setting);
  }

  private static String sizesOf(Rows rows) {
    return Arrays.stream(rows.shuffle.statuses())
        .map(status -> Arrays.toString(Internals.sizes(status, Rows.PARTITIONS)))
        .collect(Collectors.joining());
  }

  /** With one try for each task the stage is retried, and with more the task is. */
  @ParameterizedTest
  @ValueSource(strings = {"local[1]", "local[1,2]"})
  void temporaryFileThatIsCutOrGoneIsWrittenAgain(String master) {
    try (App app = new App(App.withPlugin(Writer.conf("lz4").setMaster(master)))) {
      for (Writer writer : Writer.values()) {
        for (FileFault fault : new FileFault[] {FileFault.CUT_ANYWHERE, null}) {
          app.log.clear();
          assertTrue(writer.survivesTemporaryFault(app, fault, 2), writer + " " + fault);
          BadBlocks.assertOneIncident(app, "map 0", "Where: on disk, in a temporary file");
        }
      }
    }
  }

  @Test
  void withoutThePluginTemporaryFilesChangeRowsInSilence() {
    try (App app = new App(Writer.conf("none"))) {
      for (Writer writer : Writer.values()) {
        assertTrue(
            IntStream.range(0, 20).anyMatch(seed -> isSilentlyWrong(app, writer, seed)),
            writer::name);
      }
      assertFalse(Writer.BYPASS.survivesTemporaryFault(app, null, 1));
    }
  }

  /** Some flipped bits make the deserializer throw. */
  private static boolean isSilentlyWrong(App app, Writer writer, int seed) {
    try {
      return !writer.survivesTemporaryFault(app, FileFault.BIT_IN_DATA, seed);
    } catch (Exception noticed) {
      return false;
    }
  }
}
