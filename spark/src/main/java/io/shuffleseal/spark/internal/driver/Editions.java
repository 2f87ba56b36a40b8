package io.shuffleseal.spark.internal.driver;

import io.shuffleseal.spark.internal.rpc.Manifest;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.LongSupplier;

/**
 * Numbers the serialized forms of one shuffle's statuses. Once an edition is known to be spoiled,
 * the reports of all the executors that fetched it are echoes of one incident.
 */
final class Editions {
  private static final class Edition {
    long number;
    long digest;
    int checksum;
  }

  /** By the identity of the bytes, for as long as Spark has them. */
  private final Map<byte[], Edition> editions = new WeakHashMap<>();

  private long latest;
  private long spoiledUpTo;

  /** Called for every fetch, but only the first one is at the time that the bytes were made. */
  synchronized void note(byte[] bytes, LongSupplier digest) {
    if (!editions.containsKey(bytes)) {
      Edition edition = new Edition();
      edition.number = ++latest;
      edition.digest = digest.getAsLong();
      edition.checksum = Manifest.checksum(bytes);
      editions.put(bytes, edition);
    }
  }

  /** Fills in what a manifest says of these parts of Spark's reply. */
  synchronized void describe(List<byte[]> parts, Manifest manifest) {
    manifest.checksums = new int[parts.size()];
    for (int part = 0; part < parts.size(); part++) {
      Edition edition = editions.get(parts.get(part));
      if (edition == null) {
        manifest.checksums[part] = Manifest.checksum(parts.get(part)); // Made for this reply.
        continue;
      }
      manifest.checksums[part] = edition.checksum;
      manifest.edition = Math.max(manifest.edition, edition.number);
      if (part == 0) {
        manifest.digest = edition.digest;
      } else {
        manifest.mergeDigest = edition.digest;
      }
    }
  }

  /** Marks all the editions so far. */
  synchronized void spoil() {
    spoiledUpTo = latest;
  }

  synchronized boolean isSpoiled(long edition) {
    return edition != Manifest.LOCAL && edition <= spoiledUpTo;
  }
}
