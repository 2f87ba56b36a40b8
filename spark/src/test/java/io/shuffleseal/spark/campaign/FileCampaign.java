package io.shuffleseal.spark.campaign;

import io.shuffleseal.spark.live.App;
import io.shuffleseal.spark.live.FileFault;
import io.shuffleseal.spark.live.Rows;
import io.shuffleseal.spark.live.Shuffle;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkException;
import org.apache.spark.serializer.KryoSerializer;

/** Damages shuffle files under each codec and serializer, and prints the endings as Markdown. */
public final class FileCampaign {
  private static final String[] CODECS = {"lz4", "zstd", "snappy", "lzf", "none"};
  private static final int SEEDS = 2;

  private final Table<Ending> table = new Table<>(Ending.values(), "Rows", "Damage", "Defence");
  private int silentUnderContent;

  private FileCampaign() {}

  /** Exits with 1 if {@code content} has missed any damage. */
  public static void main(String[] arguments) {
    FileCampaign campaign = new FileCampaign();
    for (String defence : Arrays.asList("stock Spark", "count", "content")) {
      for (String codec : CODECS) {
        try (App app = new App(conf(defence, codec))) {
          campaign.strikeOutput(app, "SQL", defence, codec, () -> Rows.sql(app));
          campaign.strikeOutput(app, "pairs of longs", defence, codec, () -> Rows.rdd(app));
          campaign.strikeSpills(app, defence, codec);
        }
        SparkConf kryo =
            conf(defence, codec).set("spark.serializer", KryoSerializer.class.getName());
        try (App app = new App(kryo)) {
          campaign.strikeOutput(app, "pairs of longs", defence, codec, () -> Rows.rdd(app));
        }
      }
    }
    System.out.println(campaign.table);
    System.exit(campaign.silentUnderContent == 0 ? 0 : 1);
  }

  private static SparkConf conf(String defence, String codec) {
    SparkConf conf =
        App.local()
            .setMaster("local[1]")
            // A failed fetch then ends the job at once, and so counts as noticed.
            .set("spark.stage.maxConsecutiveAttempts", "1")
            // Or Spark waits for ever for the rest of a spill that is cut short.
            .set("spark.file.transferTo", "false")
            .set("spark.shuffle.spill.numElementsForceSpillThreshold", "1500")
            .set("spark.shuffle.compress", String.valueOf(!codec.equals("none")))
            .set("spark.io.compression.codec", codec.equals("none") ? "lz4" : codec);
    return defence.startsWith("stock") ? conf : App.withPlugin(conf).set(App.AUDIT, defence);
  }

  private void strikeOutput(
      App app, String kind, String defence, String codec, Supplier<Rows> job) {
    for (FileFault fault : FileFault.values()) {
      for (int seed = 0; seed < SEEDS; seed++) {
        SplittableRandom random = new SplittableRandom(codec.hashCode() * 31L + seed);
        Ending ending =
            run(
                app,
                () -> {
                  Rows rows = job.get();
                  fault.strike(rows.shuffle, random);
                  return rows;
                });
        boolean changesBytes = fault == FileFault.HOLE || fault == FileFault.BIT_IN_DATA;
        count(
            ending,
            kind,
            changesBytes ? "holes and bits in data" : "cuts, repeats and the index",
            defence);
      }
    }
  }

  private void strikeSpills(App app, String defence, String codec) {
    for (FileFault fault :
        Arrays.asList(FileFault.CUT_ANYWHERE, FileFault.HOLE, FileFault.BIT_IN_DATA)) {
      for (int seed = 0; seed < SEEDS; seed++) {
        // The first map has spilt once by its last row.
        String condition =
            String.format(
                "IF(id = 1999, reflect('%s', 'damageSpill', '%s', %s), '') = ''",
                FileCampaign.class.getName(), fault, codec.hashCode() % 1_000 + seed);
        Ending ending = run(app, () -> Rows.sql(app, condition));
        count(ending, "SQL", "the writer's temporary files", defence);
      }
    }
  }

  /** Called by a map task. */
  public static String damageSpill(String fault, int seed) throws IOException {
    File spill =
        Shuffle.localFiles().filter(it -> it.getName().startsWith("temp_shuffle")).findAny().get();
    byte[] bytes = Files.readAllBytes(spill.toPath());
    Files.write(spill.toPath(), FileFault.valueOf(fault).damage(bytes, new SplittableRandom(seed)));
    return "";
  }

  private void count(Ending ending, String kind, String damage, String defence) {
    table.count(ending, kind, damage, defence);
    silentUnderContent += defence.equals("content") && ending == Ending.WRONG ? 1 : 0;
  }

  private static Ending run(App app, Supplier<Rows> damaged) {
    app.log.clear();
    try {
      Rows rows = damaged.get();
      return rows.read().equals(rows.expected) ? Ending.RIGHT : Ending.WRONG;
    } catch (Exception e) {
      // Scala throws this checked exception without declaring it.
      if (!(e instanceof SparkException)) {
        throw e;
      }
      return app.log.doubts().isEmpty() ? Ending.NOTICED : Ending.CAUGHT;
    }
  }

  private enum Ending {
    RIGHT("right rows"),
    NOTICED("Spark fails"),
    CAUGHT("the ledger stops it"),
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
