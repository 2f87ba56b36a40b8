package io.shuffleseal.spark.live;

import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.AbstractAppender;
import org.apache.logging.log4j.core.config.Property;

/** What the plugin has logged in this JVM, each line after its level. */
public final class PluginLog extends AbstractAppender implements AutoCloseable {
  private final Logger logger = (Logger) LogManager.getLogger("io.shuffleseal");
  private final List<String> lines = new CopyOnWriteArrayList<>();

  PluginLog() {
    super("plugin", null, null, false, Property.EMPTY_ARRAY);
    start();
    logger.addAppender(this);
  }

  @Override
  public void append(LogEvent event) {
    lines.add(event.getLevel() + " " + event.getMessage().getFormattedMessage());
  }

  public List<String> startingWith(String prefix) {
    return lines.stream().filter(line -> line.startsWith(prefix)).collect(toList());
  }

  public List<String> incidents() {
    return startingWith("WARN Damaged ");
  }

  public List<String> badBlocks() {
    return startingWith("WARN Bad block");
  }

  /** The row ledger's. */
  public List<String> doubts() {
    return startingWith("WARN Rows in doubt");
  }

  public void clear() {
    lines.clear();
  }

  @Override
  public void close() {
    logger.removeAppender(this);
  }
}
