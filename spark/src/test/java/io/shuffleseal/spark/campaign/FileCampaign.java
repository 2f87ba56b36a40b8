package io.shuffleseal.spark.campaign;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.FileFault;
import io.shuffleseal.spark.live.Rows;
import io.shuffleseal.spark.live.Writer;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkException;

/**
 * Damages the files of repeatable jobs under each codec and writer, on stock Spark and with the
 * plugin at its defaults, and prints the endings as Markdown.
 */
public final class FileCampaign {
  private static final String[] CODECS = {"lz4", "zstd", "snappy", "lzf", "none"};
  private static final int SEEDS = 4;

  /** Null stands for a file that is deleted. */
  private static final FileFault[] IN_TEMPORARY_FILES = {
    FileFault.CUT_ANYWHERE, FileFault.HOLE, FileFault.BIT_IN_DATA, null
  };

  private final Table<Ending> table = new Table<>(Ending.values(), "Writer", "Damage", "Defence");
  private int unhealed;

  private FileCampaign() {}

  /** Exits with 1 unless the plugin has healed every fault. */
  public static void main(String[] arguments) {
    FileCampaign campaign = new FileCampaign();
    for (String codec : CODECS) {
      SparkConf stock =
          Writer.conf(codec)
              // A failed fetch then ends the job at once, and so counts as noticed.
              .set("spark.stage.maxConsecutiveAttempts", "1")
              // Or stock Spark waits for ever for the rest of a spill that is cut short.
              .set("spark.file.transferTo", "false");
      campaign.strike(stock, codec, "stock Spark");
      campaign.strike(App.withPlugin(Writer.conf(codec)), codec, "the plugin");
    }
    System.out.println(campaign.table);
    System.exit(campaign.unhealed == 0 ? 0 : 1);
  }

  private void strike(SparkConf conf, String codec, String defence) {
    try (App app = new App(conf)) {
      for (Writer writer : Writer.values()) {
        for (int seed = 0; seed < SEEDS; seed++) {
          int ownSeed = codec.hashCode() * 31 + seed;
          for (FileFault fault : FileFault.values()) {
            Rows rows = writer.rows(app, seed % 2 == 0 ? Integer.MAX_VALUE : 700);
            fault.strike(rows.shuffle, new SplittableRandom(ownSeed));
            count(app, writer, "a map's files", defence, () -> rows.read().equals(rows.expected));
          }
          FileFault fault = IN_TEMPORARY_FILES[seed % IN_TEMPORARY_FILES.length];
          count(
              app,
              writer,
              "a temporary file",
              defence,
              () -> writer.survivesTemporaryFault(app, fault, ownSeed));
        }
      }
    }
  }

  private void count(App app, Writer writer, String damage, String defence, BooleanSupplier job) {
    app.log.clear();
    Ending ending;
    try {
      boolean isRight = job.getAsBoolean();
      ending =
          !isRight ? Ending.WRONG : app.log.badBlocks().isEmpty() ? Ending.RIGHT : Ending.HEALED;
    } catch (Exception e) {
      // Scala throws this checked exception without declaring it.
      if (!(e instanceof SparkException)) {
        throw e;
      }
      ending = Ending.NOTICED;
    }
    table.count(ending, writer.name().toLowerCase(Locale.ROOT), damage, defence);
    boolean isHealed = ending == Ending.HEALED || ending == Ending.RIGHT;
    unhealed += defence.equals("the plugin") && !isHealed ? 1 : 0;
  }

  private enum Ending {
    RIGHT("no effect"),
    HEALED("healed"),
    NOTICED("Spark notices"),
    WRONG("wrong rows");

    private final String heading;

    Ending(String heading) {
      this.heading = heading;
    }

    @Override
    public String toString() {
      return heading;
    }
  }
}
