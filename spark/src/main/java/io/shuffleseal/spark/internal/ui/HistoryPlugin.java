package io.shuffleseal.spark.internal.ui;

import io.shuffleseal.spark.ShuffleSealEvent;
import java.util.NoSuchElementException;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.status.AppHistoryServerPlugin;
import org.apache.spark.status.ElementTrackingStore;
import org.apache.spark.ui.SparkUI;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.collection.immutable.List;
import scala.collection.immutable.List$;
import scala.collection.immutable.Seq;
import scala.runtime.BoxedUnit;

/**
 * Shows the tab in a history server, which finds this class as a service. The server makes a new
 * instance for each step, and replays nothing if it has the application on disk, so the summary
 * travels through the application's store.
 */
public final class HistoryPlugin implements AppHistoryServerPlugin {
  private static final Logger LOG = LoggerFactory.getLogger(HistoryPlugin.class);

  /**
   * Spark on Scala 2.13 calls this method. On 2.12 it expects the wider {@code
   * scala.collection.Seq}, and calls the bridge that javac adds.
   */
  @Override
  public Seq<SparkListener> createListeners(SparkConf conf, ElementTrackingStore store) {
    List<SparkListener> none = List$.MODULE$.empty();
    try {
      return none.$colon$colon(summarizer(store));
    } catch (RuntimeException | LinkageError e) {
      LOG.warn("shuffle-seal cannot read its events in this history server.", e);
      return none;
    }
  }

  private static SparkListener summarizer(ElementTrackingStore store) {
    Summarizer summarizer = new Summarizer();
    store.onFlush(
        () -> {
          if (!summarizer.isEmpty()) {
            store.write(summarizer.summary());
          }
          return BoxedUnit.UNIT;
        });
    return new SparkListener() {
      @Override
      public void onOtherEvent(SparkListenerEvent event) {
        if (event instanceof ShuffleSealEvent) {
          summarizer.add((ShuffleSealEvent) event);
        }
      }
    };
  }

  @Override
  public void setupUI(SparkUI ui) {
    try {
      Summary summary = ui.store().store().read(Summary.class, Summary.KEY);
      Tab.attach(ui, () -> summary);
    } catch (NoSuchElementException e) {
      LOG.debug("{} has no events of shuffle-seal.", ui.appName());
    } catch (Exception | LinkageError e) {
      LOG.warn("shuffle-seal could not add its tab to the UI of {}.", ui.appName(), e);
    }
  }
}
