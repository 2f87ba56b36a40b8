package io.shuffleseal.rig;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Actions that run on the driver when a task reaches a point of the job, while that task waits. */
final class Script implements Cues {
  static final int ANY = -1;

  interface Action {
    void run() throws Exception;
  }

  private record Cue(Point point, int index, int stageAttempt, FutureTask<?> action) {}

  private final List<Cue> cues = new CopyOnWriteArrayList<>();

  /** Runs the action once. With {@link #ANY} index, all tasks that reach the point wait for it. */
  void at(Point point, int index, int stageAttempt, Action action) {
    cues.add(
        new Cue(
            point,
            index,
            stageAttempt,
            new FutureTask<>(
                () -> {
                  action.run();
                  return null;
                })));
  }

  @Override
  public void reach(Point point, int index, int stageAttempt) {
    for (Cue cue : cues) {
      if (cue.point == point
          && cue.stageAttempt == stageAttempt
          && (cue.index == index || cue.index == ANY)) {
        cue.action.run();
        finish(cue);
      }
    }
  }

  /** A fault that never fired must not pass for one that was survived. */
  void assertPlayed() {
    for (Cue cue : cues) {
      if (!cue.action.isDone()) {
        throw new AssertionError("the job did not get through " + cue);
      }
      finish(cue);
    }
  }

  private static void finish(Cue cue) {
    try {
      cue.action.get();
    } catch (ExecutionException | InterruptedException e) {
      throw new AssertionError("the action failed: " + cue, e);
    }
  }
}
