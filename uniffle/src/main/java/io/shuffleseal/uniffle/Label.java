package io.shuffleseal.uniffle;

import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.zip.CRC32;

/**
 * Says where a map attempt's blocks are. It stands in its status's location, as the executor id,
 * with a checksum that ties it to the map id, and so to the stamp's seal.
 */
final class Label {
  final int epoch;

  /** The attempt's id in its block ids. No other attempt of the shuffle has it, in any epoch. */
  final long blockTaskId;

  Label(int epoch, long blockTaskId) {
    this.epoch = epoch;
    this.blockTaskId = blockTaskId;
  }

  String text(long mapId) {
    CRC32 checksum = new CRC32();
    checksum.update(
        ByteBuffer.allocate(20).putInt(epoch).putLong(blockTaskId).putLong(mapId).array());
    return "e" + epoch + "-t" + blockTaskId + "-" + Long.toHexString(checksum.getValue());
  }

  /** None if the text is damaged, or is another map's. */
  static Optional<Label> parse(String text, long mapId) {
    try {
      int task = text.indexOf("-t");
      Label label =
          new Label(
              Integer.parseInt(text.substring(1, task)),
              Long.parseLong(text.substring(task + 2, text.lastIndexOf('-'))));
      return label.text(mapId).equals(text) ? Optional.of(label) : Optional.empty();
    } catch (NumberFormatException | IndexOutOfBoundsException damaged) {
      return Optional.empty();
    }
  }
}
