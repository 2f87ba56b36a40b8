package io.shuffleseal.internal;

/** A library could not be loaded. The message names the cause and the cure. */
final class LoadException extends Exception {
  private static final long serialVersionUID = 1L;

  LoadException(String message) {
    super(message);
  }
}
