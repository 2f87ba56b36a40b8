package io.shuffleseal.spark.campaign;

import io.shuffleseal.spark.internal.status.Kind;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectStreamClass;
import java.util.Optional;
import org.apache.spark.scheduler.MapStatus;

/** Spark's deserialization of a damaged stream, with short cuts to its two slowest failures. */
final class Arrival extends ObjectInputStream {
  private final Subject subject;
  private final int streamLength;
  private int intsRead;

  private Arrival(Subject subject, byte[] stream) throws IOException {
    super(new ByteArrayInputStream(stream));
    this.subject = subject;
    this.streamLength = stream.length;
  }

  /** Empty if the stream is rejected. */
  static Optional<MapStatus> of(Subject subject, byte[] stream) {
    try (Arrival in = new Arrival(subject, stream)) {
      return Optional.ofNullable((MapStatus) in.readObject());
    } catch (Exception rejected) {
      return Optional.empty();
    }
  }

  /** A damaged name would be looked for in every one of Spark's jars. */
  @Override
  protected Class<?> resolveClass(ObjectStreamClass description) throws ClassNotFoundException {
    Class<?> expected = subject.stock.getClass();
    if (!description.getName().equals(expected.getName())) {
      throw new ClassNotFoundException(description.getName());
    }
    return expected;
  }

  /** Spark would allocate up to 2 GB for a damaged count of sizes, and then run out of stream. */
  @Override
  public int readInt() throws IOException {
    int value = super.readInt();
    // The first is the location's port.
    boolean isCount = ++intsRead == 2 && subject.kind == Kind.COMPRESSED;
    if (isCount && value > streamLength) {
      throw new EOFException();
    }
    return value;
  }
}
