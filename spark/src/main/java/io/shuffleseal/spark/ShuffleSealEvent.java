package io.shuffleseal.spark;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.spark.scheduler.SparkListenerEvent;

/**
 * What the plugin tells Spark's listeners and event log: an incident, or how the application is
 * protected. {@code docs/incidents.md} lists the fields.
 *
 * <p>Spark writes this class's name into event logs, so the name never changes.
 */
public final class ShuffleSealEvent implements SparkListenerEvent {
  private static final ObjectMapper JSON = new ObjectMapper();

  // Untyped, because one value that does not fit its field ends the replay of a whole log.
  private final Map<String, JsonNode> fields = new LinkedHashMap<>();

  private ShuffleSealEvent() {}

  /**
   * Makes an event of a JSON object, such as a line of an event log.
   *
   * @throws IllegalArgumentException if the text is not a JSON object
   */
  public static ShuffleSealEvent fromJson(String json) {
    JsonNode object;
    try {
      object = JSON.readTree(json);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException("Expected a JSON object: " + e.getOriginalMessage(), e);
    }
    if (!object.isObject()) {
      throw new IllegalArgumentException("Expected a JSON object, found " + object.getNodeType());
    }
    ShuffleSealEvent event = new ShuffleSealEvent();
    object.fieldNames().forEachRemaining(name -> event.put(name, object.get(name)));
    return event;
  }

  /** Returns the fields as a JSON object on one line, without Spark's own field {@code Event}. */
  public String toJson() {
    return JSON.createObjectNode().setAll(fields()).toString();
  }

  @Override
  public String toString() {
    return toJson();
  }

  @JsonAnyGetter
  private Map<String, JsonNode> fields() {
    return fields;
  }

  @JsonAnySetter
  private void put(String name, JsonNode value) {
    if (!name.equals("Event")) {
      fields.put(name, value);
    }
  }
}
