package io.shuffleseal.spark.internal.ui;

/** Builds HTML. Tags and attribute names are the page's own; all values and text are escaped. */
final class Html {
  private final StringBuilder html = new StringBuilder();

  /** Opens an element. The attributes are names and values in turn. */
  Html open(String tag, String... attributes) {
    html.append('<').append(tag);
    for (int i = 0; i < attributes.length; i += 2) {
      html.append(' ').append(attributes[i]).append("=\"");
      text(attributes[i + 1]);
      html.append('"');
    }
    html.append('>');
    return this;
  }

  Html close(String tag) {
    html.append("</").append(tag).append('>');
    return this;
  }

  /** Adds an element that holds only text, or nothing if the text is null. */
  Html element(String tag, String text, String... attributes) {
    return text == null ? this : open(tag, attributes).text(text).close(tag);
  }

  Html text(String text) {
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if ("<>&\"'".indexOf(c) >= 0) {
        html.append("&#").append((int) c).append(';');
      } else {
        html.append(Character.isISOControl(c) ? ' ' : c);
      }
    }
    return this;
  }

  @Override
  public String toString() {
    return html.toString();
  }
}
