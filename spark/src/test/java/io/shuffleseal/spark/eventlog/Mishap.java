package io.shuffleseal.spark.eventlog;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;

/** What happens to the task that meets a certain row. */
enum Mishap {
  NONE {
    @Override
    void strike(TaskContext task) {}
  },
  /** The map's data file is emptied once it is written. Spark does not notice. */
  LOSS {
    @Override
    void strike(TaskContext task) {
      afterwards(task, () -> Files.write(output(task.taskAttemptId(), "data"), new byte[0]));
    }
  },
  /** The map's files become copies of those of the map before it. */
  COPY {
    @Override
    void strike(TaskContext task) {
      long id = task.taskAttemptId();
      afterwards(
          task,
          () -> {
            Files.copy(output(id - 1, "data"), output(id, "data"), REPLACE_EXISTING);
            Files.copy(output(id - 1, "index"), output(id, "index"), REPLACE_EXISTING);
          });
    }
  },
  FAILURE {
    @Override
    void strike(TaskContext task) {
      if (task.attemptNumber() == 0) {
        throw new IllegalStateException("as planned");
      }
    }
  },
  KILL {
    @Override
    void strike(TaskContext task) {
      if (task.attemptNumber() == 0) {
        SparkContext.getOrCreate().killTaskAttempt(task.taskAttemptId(), false, "as planned");
        awaitKill(task);
      }
    }
  },
  /** Waits until a speculative copy has won. */
  STRAGGLE {
    @Override
    void strike(TaskContext task) {
      if (task.attemptNumber() == 0) {
        awaitKill(task);
      }
    }
  },
  CANCEL {
    @Override
    void strike(TaskContext task) {
      SparkContext.getOrCreate().cancelAllJobs();
      awaitKill(task);
    }
  },
  /** The next reader fails to fetch, so both stages are retried. */
  LOST_INDEX {
    @Override
    void strike(TaskContext task) {
      if (task.stageAttemptNumber() == 0) {
        afterwards(task, () -> Files.delete(newest("index")));
      }
    }
  };

  private interface FileWork {
    void run() throws IOException;
  }

  abstract void strike(TaskContext task);

  /** Returns true, so that it can stand in a filter. */
  boolean at(long row, long victim) {
    if (row == victim) {
      strike(TaskContext.get());
    }
    return true;
  }

  /** A file of the latest map that has any. */
  static Path newest(String suffix) throws IOException {
    return find("shuffle_\\d+_\\d+_0\\." + suffix);
  }

  static Path output(long mapId, String suffix) throws IOException {
    return find("shuffle_\\d+_" + mapId + "_0\\." + suffix);
  }

  static long mapId(Path file) {
    return Long.parseLong(file.getFileName().toString().split("_", -1)[2]);
  }

  private static Path find(String name) throws IOException {
    Path folder = SparkEnv.get().blockManager().diskBlockManager().localDirs()[0].toPath();
    try (Stream<Path> files = Files.walk(folder)) {
      return files
          .filter(file -> file.getFileName().toString().matches(name))
          .max(Comparator.comparingLong(Mishap::mapId))
          .orElseThrow(() -> new IOException("no " + name));
    }
  }

  private static void afterwards(TaskContext task, FileWork work) {
    TaskCompletionListener listener =
        unused -> {
          try {
            work.run();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        };
    task.addTaskCompletionListener(listener);
  }

  private static void awaitKill(TaskContext task) {
    while (!task.isInterrupted()) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
    }
    task.killTaskIfInterrupted();
  }
}
