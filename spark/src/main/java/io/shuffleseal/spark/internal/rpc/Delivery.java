package io.shuffleseal.spark.internal.rpc;

/** Spark's own reply to a request for statuses, and the manifest that goes with it. */
public final class Delivery {
  public final Object reply;
  public final Manifest manifest;

  public Delivery(Object reply, Manifest manifest) {
    this.reply = reply;
    this.manifest = manifest;
  }

  Object[] encode() {
    return new Object[] {reply, manifest.encode()};
  }

  static Delivery decode(Object[] fields) {
    return new Delivery(fields[0], Manifest.decode((Object[]) fields[1]));
  }
}
