package io.shuffleseal;

import java.io.IOException;
import java.util.Optional;

/** Some bytes are not the sealed blocks that they should be. None of them may be decoded. */
public final class BadBlockException extends IOException {
  private static final long serialVersionUID = 1;

  /** What is wrong. Later releases may add kinds. */
  public enum Fault {
    /** The bytes do not end in a trailer of a known version. */
    NO_TRAILER("it does not end in a trailer"),
    /** Bytes were lost or added, or the trailer's length is damaged. */
    WRONG_LENGTH("it is not as long as its trailer says"),
    /** The bytes do not match the trailer's CRC. */
    DAMAGED("its bytes do not match its trailer's CRC"),
    /** The block is intact, but another map, attempt or shuffle wrote it. */
    OTHER_MAP("it is a block of another map, attempt or shuffle"),
    /** The block is intact, but of another partition. */
    OTHER_PARTITION("it is a block of another partition"),
    /** A batch holds an intact block twice, or more blocks than it should. */
    EXTRA_BLOCK("there is a block too many"),
    /** A batch lacks a block. */
    MISSING_BLOCK("it is missing");

    private final String description;

    Fault(String description) {
      this.description = description;
    }
  }

  private final Fault fault;
  private final transient BlockPlace place;

  BadBlockException(Fault fault, BlockPlace place) {
    super(fault.description);
    this.fault = fault;
    this.place = place;
  }

  public Fault fault() {
    return fault;
  }

  /** The block that should have been where the fault is, if that is known. */
  public Optional<BlockPlace> place() {
    return Optional.ofNullable(place);
  }
}
