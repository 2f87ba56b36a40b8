package io.shuffleseal.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.shuffleseal.retry.BlockIdBitmap;
import io.shuffleseal.retry.IndexRecord;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import java.util.zip.CRC32;

/**
 * The requests of server/main.cpp, for one shuffle.
 *
 * @param server its id, which is its {@code host:port}
 */
record ServerClient(String server, int shuffleId, Duration timeout) {
  private static final byte[] NOTHING = {};
  private static final int MAX_BLOCKS = 1 << 20;

  long advance(int epoch) throws IOException {
    return Long.parseUnsignedLong(new String(ask("advance", NOTHING, words(epoch)), UTF_8));
  }

  void push(int epoch, long blockId, byte[] block) throws IOException {
    ask("push", block, words(epoch, blockId, crc(block)));
  }

  void addResult(int epoch, long incarnation, long[] blockIds) throws IOException {
    ask("add-result", NOTHING, words(epoch, incarnation) + words(blockIds));
  }

  long[] getResult(int epoch, long incarnation, int partition) throws IOException {
    return BlockIdBitmap.read(
        ask("get-result", NOTHING, words(epoch, incarnation, partition)), MAX_BLOCKS);
  }

  List<IndexRecord> index(int partition) throws IOException {
    return IndexRecord.readAll(ask("index", NOTHING, words(partition)));
  }

  List<IndexRecord> filteredIndex(int partition, long[] tasks) throws IOException {
    return IndexRecord.readAll(ask("filtered-index", NOTHING, words(partition) + words(tasks)));
  }

  byte[] read(int partition, IndexRecord record) throws IOException {
    byte[] block = ask("read", NOTHING, words(partition, record.offset(), record.length()));
    if (crc(block) != record.crc()) {
      throw new IOException("block " + record.blockId() + " does not match its CRC");
    }
    return block;
  }

  private byte[] ask(String verb, byte[] payload, String arguments) throws IOException {
    String[] address = server.split(":", 2);
    try (Socket socket = new Socket()) {
      socket.setSoTimeout((int) timeout.toMillis());
      socket.connect(
          new InetSocketAddress(address[0], Integer.parseInt(address[1])), socket.getSoTimeout());
      String line = payload.length + " " + verb + " " + shuffleId + arguments + "\n";
      socket.getOutputStream().write(line.getBytes(UTF_8));
      socket.getOutputStream().write(payload);
      socket.shutdownOutput();
      return reply(new BufferedInputStream(socket.getInputStream()));
    }
  }

  private static byte[] reply(InputStream in) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = in.read(); next != '\n' && next != -1; next = in.read()) {
      line.append((char) next);
    }
    byte[] payload = in.readAllBytes();
    if ((payload.length + " ok").contentEquals(line)) {
      return payload;
    }
    if ((payload.length + " error").contentEquals(line)) {
      throw new IOException(new String(payload, UTF_8));
    }
    throw new EOFException("the reply was cut short");
  }

  private static String words(long... numbers) {
    return LongStream.of(numbers)
        .mapToObj(number -> " " + Long.toUnsignedString(number))
        .collect(joining());
  }

  private static long crc(byte[] block) {
    CRC32 crc = new CRC32();
    crc.update(block);
    return crc.getValue();
  }
}
