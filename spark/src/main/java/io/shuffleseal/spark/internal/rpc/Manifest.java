package io.shuffleseal.spark.internal.rpc;

import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;
import scala.Product;

/** What the driver says of the statuses that it hands out: all that their stamps cannot. */
public final class Manifest {
  /** In place of an edition's number: the statuses are the driver's own. */
  public static final long LOCAL = -1;

  public int shuffleId;
  public int maps;
  public int partitions;

  /** Why the shuffle is not guarded, or null. */
  public String unguardedBecause;

  /** Whether reading it unguarded is an error. */
  public boolean isRefused;

  /** The incident for which the driver has withdrawn some map's output, or null. */
  public String rerunBecause;

  /** Grows each time that the driver serializes the statuses anew. */
  public long edition = LOCAL;

  /** Of the tags that the slots must have. */
  public long digest;

  public long mergeDigest;

  /** Of each of the {@link #parts} of Spark's reply, when it was made. */
  public int[] checksums = {};

  /** The bytes of the map statuses, and with push-based shuffle those of the merges after them. */
  public static List<byte[]> parts(Object reply) {
    List<byte[]> parts = new ArrayList<>();
    if (reply instanceof Product) {
      for (int part = 0; part < ((Product) reply).productArity(); part++) {
        parts.add((byte[]) ((Product) reply).productElement(part));
      }
    } else {
      parts.add((byte[]) reply);
    }
    return parts;
  }

  public static int checksum(byte[] part) {
    CRC32 checksum = new CRC32();
    checksum.update(part);
    return (int) checksum.getValue();
  }

  Object[] encode() {
    return new Object[] {
      shuffleId,
      maps,
      partitions,
      unguardedBecause,
      isRefused,
      edition,
      digest,
      mergeDigest,
      checksums,
      rerunBecause
    };
  }

  static Manifest decode(Object[] fields) {
    Manifest manifest = new Manifest();
    manifest.shuffleId = (Integer) fields[0];
    manifest.maps = (Integer) fields[1];
    manifest.partitions = (Integer) fields[2];
    manifest.unguardedBecause = (String) fields[3];
    manifest.isRefused = (Boolean) fields[4];
    manifest.edition = (Long) fields[5];
    manifest.digest = (Long) fields[6];
    manifest.mergeDigest = (Long) fields[7];
    manifest.checksums = (int[]) fields[8];
    manifest.rerunBecause = (String) fields[9];

    return manifest;
  }
}
