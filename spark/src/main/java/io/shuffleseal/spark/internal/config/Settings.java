package io.shuffleseal.spark.internal.config;

import io.shuffleseal.Algorithm;
import io.shuffleseal.ShuffleSeal;
import io.shuffleseal.spark.internal.rules.Budget;
import io.shuffleseal.spark.internal.rules.Recovery;
import io.shuffleseal.spark.internal.rules.Rules;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.apache.spark.SparkConf;
import scala.Tuple2;

/** The plugin's settings, read once at start-up. */
public final class Settings {
  public static final String ENABLED = "spark.shuffle.mapStatus.checksum.enabled";
  private static final String ALGORITHM = "spark.shuffle.mapStatus.checksum.algorithm";
  private static final String RECOVERY = "spark.shuffleSeal.recovery";
  public static final String BLOCKS = "spark.shuffleSeal.blocks.enabled";
  public static final String AUDIT = "spark.shuffleSeal.audit";
  public static final String ON_UNSUPPORTED = "spark.shuffleSeal.onUnsupported";

  public static final String REBUILD_BYTES = "spark.shuffleSeal.rebuild.maxBytes";
  public static final String REBUILD_TIME = "spark.shuffleSeal.rebuild.maxTime";

  private static final Duration LONGEST_REBUILD = Duration.ofDays(1);

  private enum Audit {
    OFF,
    COUNT
  }

  private enum OnUnsupported {
    FAIL,
    WARN
  }

  private final Algorithm algorithm;
  private final Recovery recovery;
  private final Rules rules;
  private final Audit audit;
  private final boolean sealsBlocks;
  private final OnUnsupported onUnsupported;
  private final long rebuildBytes;
  private final Duration rebuildTime;

  /** Throws {@link IllegalArgumentException}, with the key and its choices, for a bad value. */
  public Settings(SparkConf conf) {
    algorithm = choice(conf, ALGORITHM, Algorithm.CRC32);
    recovery = choice(conf, RECOVERY, Recovery.REPAIR);
    rules = new Rules(recovery);
    if (conf.get(AUDIT, "").trim().equalsIgnoreCase("content")) {
      throw new IllegalArgumentException(
          AUDIT + " is 'content', which sealed blocks have replaced. Remove the setting.");
    }
    audit = choice(conf, AUDIT, Audit.COUNT);
    sealsBlocks = conf.getBoolean(BLOCKS, true);
    onUnsupported =
        choice(conf, ON_UNSUPPORTED, rules.intervenes() ? OnUnsupported.FAIL : OnUnsupported.WARN);
    rebuildBytes = conf.getSizeAsBytes(REBUILD_BYTES, "1g");
    rebuildTime = Duration.ofSeconds(conf.getTimeAsSeconds(REBUILD_TIME, "60s"));
    if (rebuildTime.toMillis() < 1 || rebuildTime.compareTo(LONGEST_REBUILD) > 0) {
      throw new IllegalArgumentException(
          String.format(
              "%s is '%s'; it must be from 1s to 1d", REBUILD_TIME, conf.get(REBUILD_TIME)));
    }
  }

  public static boolean isEnabled(SparkConf conf) {
    return conf.getBoolean(ENABLED, true);
  }

  /** Keys that look like the plugin's but are not, and that Spark would ignore in silence. */
  public static List<String> misspeltKeys(SparkConf conf) {
    List<String> known =
        Arrays.asList(
            ENABLED,
            ALGORITHM,
            RECOVERY,
            BLOCKS,
            AUDIT,
            ON_UNSUPPORTED,
            REBUILD_BYTES,
            REBUILD_TIME);
    List<String> misspelt = new ArrayList<>();
    for (Tuple2<String, String> setting : conf.getAll()) {
      String key = setting._1().toLowerCase(Locale.ROOT);
      if ((key.startsWith("spark.shuffleseal.") || key.startsWith("spark.shuffle.mapstatus.checks"))
          && !known.contains(setting._1())) {
        misspelt.add(setting._1());
      }
    }
    return misspelt;
  }

  public Algorithm algorithm() {
    return algorithm;
  }

  public Rules rules() {
    return rules;
  }

  /** Whether rows are to be counted, and reruns compared. The driver may find that they cannot. */
  public boolean checksRows() {
    return audit != Audit.OFF;
  }

  /** As it is set. Not every shuffle manager allows it. */
  public boolean sealsBlocks() {
    return sealsBlocks;
  }

  public String recoveryName() {
    return recovery.name().toLowerCase(Locale.ROOT);
  }

  public Budget newBudget() {
    return new Budget(rebuildBytes, rebuildTime.toNanos());
  }

  public Duration rebuildTime() {
    return rebuildTime;
  }

  public boolean toleratesUnsupported() {
    return onUnsupported == OnUnsupported.WARN;
  }

  /** What each JVM logs at start-up. Loads the native library, to name its back end. */
  public String startUpLine(String guarded) {
    return String.format(
        "shuffle-seal %s protects %s: algorithm %s, back end %s, recovery %s",
        ShuffleSeal.version(), guarded, algorithm, ShuffleSeal.backend(), recoveryName());
  }

  private static <E extends Enum<E>> E choice(SparkConf conf, String key, E standard) {
    String value = conf.get(key, standard.name());
    E[] choices = standard.getDeclaringClass().getEnumConstants();
    for (E choice : choices) {
      if (choice.name().equalsIgnoreCase(value.trim())) {
        return choice;
      }
    }
    throw new IllegalArgumentException(
        String.format(
            "%s is '%s'; it must be one of %s, in any letter case",
            key, value, Arrays.toString(choices)));
  }
}
