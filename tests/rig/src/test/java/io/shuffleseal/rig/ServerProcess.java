package io.shuffleseal.rig;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A running shuffle-server, and what can befall it. */
final class ServerProcess {
  /**
   * Kills the server, even a stopped one, when its input closes: on request, or as this JVM dies.
   */
  private static final String WATCHDOG =
      "./shuffle-server \"$@\" & exec >&- 2>&-; read -r _; kill -KILL $!; wait";

  final Path folder = Files.createTempDirectory(Path.of("."), "server-");
  private final boolean fenced;
  private Process watchdog;
  private String pid;
  private String port = "0";

  ServerProcess(boolean fenced) throws IOException {
    this.fenced = fenced;
    start();
  }

  synchronized String id() {
    return "127.0.0.1:" + port;
  }

  synchronized void kill() throws IOException {
    watchdog.getOutputStream().close();
    watchdog.onExit().join();
  }

  /** On the same port and folder. */
  synchronized void restart() throws IOException {
    kill();
    start();
  }

  /** The system still accepts connections for it, but nothing answers. */
  synchronized void hang() throws IOException, InterruptedException {
    if (new ProcessBuilder("sh", "-c", "kill -STOP " + pid).inheritIO().start().waitFor() != 0) {
      throw new IOException("cannot stop process " + pid);
    }
  }

  private void start() throws IOException {
    watchdog =
        new ProcessBuilder(
                "sh", "-c", WATCHDOG, "sh", folder.toString(), port, fenced ? "fenced" : "unfenced")
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String line = watchdog.inputReader().readLine();
    if (line == null) {
      throw new IOException("shuffle-server did not start");
    }
    String[] words = line.split(" ", 2);
    pid = words[0];
    port = words[1];
  }
}
