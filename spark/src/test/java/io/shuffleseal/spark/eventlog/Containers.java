package io.shuffleseal.spark.eventlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.ZstdOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.zip.ZipOutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.history.EventLogFileCompactor;
import org.apache.spark.deploy.history.RollingEventLogFilesFileReader;
import org.apache.spark.io.CompressionCodec$;

/** Stores a log's lines with Spark's own codecs, compactor and zip writer. */
final class Containers {
  private Containers() {}

  /** As small as it gets, for the logs that are there for their events. */
  static void writeSmall(List<String> lines, Path file) throws IOException {
    Files.createDirectories(file.getParent());
    try (OutputStream out = new ZstdOutputStream(Files.newOutputStream(file), 19)) {
      out.write((String.join("\n", lines) + "\n").getBytes(UTF_8));
    }
  }

  static void writeEach(List<String> lines, Path folder)
      throws IOException, ReflectiveOperationException {
    for (String codec : Arrays.asList("lz4", "lzf", "snappy", "zstd")) {
      write(lines, folder.resolve("app." + codec), codec);
    }

    FileSystem files = FileSystem.getLocal(new Configuration()).getRawFileSystem();
    org.apache.hadoop.fs.Path rolling = roll(lines, folder.resolve("eventlog_v2_app"));
    try (ZipOutputStream zip =
        new ZipOutputStream(Files.newOutputStream(folder.resolve("app.zip")))) {
      new RollingEventLogFilesFileReader(files, rolling).zipEventLogFiles(zip);
    }

    rolling = roll(lines, folder.resolve("compacted/eventlog_v2_app"));
    // By reflection, since the type of a Seq depends on the release of Scala.
    Object parts =
        RollingEventLogFilesFileReader.class
            .getMethod("listEventLogFiles")
            .invoke(new RollingEventLogFilesFileReader(files, rolling));
    EventLogFileCompactor compactor =
        new EventLogFileCompactor(new SparkConf(), new Configuration(), files, 1, 0);
    for (Method method : EventLogFileCompactor.class.getMethods()) {
      if (method.getName().equals("compact")) {
        method.invoke(compactor, parts);
      }
    }
  }

  /**
   * Spark rolls after megabytes. Here the parts end in the last job, among its maps and readers.
   */
  private static org.apache.hadoop.fs.Path roll(List<String> lines, Path folder)
      throws IOException {
    int[] ends = {0, lines.size() - 18, lines.size() - 8, lines.size()};
    for (int part = 1; part < ends.length; part++) {
      Path file = folder.resolve("events_" + part + "_app.zstd");
      write(lines.subList(ends[part - 1], ends[part]), file, "zstd");
    }
    Files.write(folder.resolve("appstatus_app"), new byte[0]);
    return new org.apache.hadoop.fs.Path(folder.toUri());
  }

  private static void write(List<String> lines, Path file, String codec) throws IOException {
    Files.createDirectories(file.getParent());
    try (OutputStream out =
        CompressionCodec$.MODULE$
            .createCodec(new SparkConf(), codec)
            .compressedContinuousOutputStream(Files.newOutputStream(file))) {
      for (String line : lines) {
        out.write((line + "\n").getBytes(UTF_8));
      }
    }
  }
}
