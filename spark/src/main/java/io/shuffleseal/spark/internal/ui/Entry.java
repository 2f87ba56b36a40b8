package io.shuffleseal.spark.internal.ui;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.ArrayList;
import java.util.List;

/** Reads an event of any version. A field that is missing or of another type reads as null. */
final class Entry {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int KNOWN_VERSION = 1;

  private final JsonNode fields;

  Entry(String json) {
    try {
      fields = JSON.readTree(json);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException("An event is not JSON", e);
    }
  }

  boolean isOfLaterVersion() {
    Long version = number("version");
    return version == null || version > KNOWN_VERSION;
  }

  String text(String name) {
    return fields.path(name).textValue();
  }

  Long number(String name) {
    JsonNode value = fields.path(name);
    return value.isIntegralNumber() && value.canConvertToLong() ? value.longValue() : null;
  }

  Boolean flag(String name) {
    JsonNode value = fields.path(name);
    return value.isBoolean() ? value.booleanValue() : null;
  }

  List<Long> numbers(String name) {
    List<Long> numbers = new ArrayList<>();
    for (JsonNode value : fields.path(name)) {
      if (value.isIntegralNumber()) {
        numbers.add(value.longValue());
      }
    }
    return numbers;
  }
}
