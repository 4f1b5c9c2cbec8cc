package driver;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.SplittableRandom;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.utils.Utils;

/** Makes the seeded writes, and works out the tuples that they must give. */
final class Input {
  static final int COLUMNS = 4;

  /** How many tuples each partition must hold, and the key of its last one. */
  final long[] tupleCounts;
  final byte[][] lastKeys;
  final Digest expected = new Digest();

  private final String topic;
  private final byte[] header;
  private final long[] nextOffsets;
  private final SplittableRandom random = new SplittableRandom(1);
  private final ByteArrayOutputStream output = new ByteArrayOutputStream();
  private final BinaryEncoder encoder = EncoderFactory.get().binaryEncoder(output, null);
  private final Queue<Row> begun = new ArrayDeque<>();
  private int keysMade;

  private static final class Row {
    final double[] values = new double[COLUMNS];
    byte[] id;
    int writtenColumns;
  }

  Input(String topic, int partitions, int schemaId) {
    this.topic = topic;
    header = ByteBuffer.allocate(5).putInt(1, schemaId).array();
    nextOffsets = new long[partitions];
    tupleCounts = new long[partitions];
    lastKeys = new byte[partitions][];
  }

  /**
   * Sends every column of {@code keys} new keys. A key is begun whenever fewer than
   * {@code pending} wait; otherwise a random waiting key gets a random one of its missing columns.
   */
  void send(Producer<byte[], byte[]> producer, int keys, int pending) throws IOException {
    Row[] waiting = new Row[pending];
    int size = 0;
    int begun = 0;
    while (begun < keys || size > 0) {
      int slot;
      if (begun < keys && size < pending) {
        begun++;
        slot = size++;
        waiting[slot] = newRow();
      } else {
        slot = random.nextInt(size);
      }
      if (sendColumn(producer, waiting[slot])) waiting[slot] = waiting[--size];
    }
    producer.flush();
  }

  /** Sends one column of each of {@code keys} new keys, which then wait. */
  void begin(Producer<byte[], byte[]> producer, int keys) throws IOException {
    for (int count = 0; count < keys; count++) {
      Row row = newRow();
      sendColumn(producer, row);
      begun.add(row);
    }
  }

  /** Sends the other columns of up to {@code keys} of those, the oldest first. */
  void complete(Producer<byte[], byte[]> producer, int keys) throws IOException {
    for (int count = 0; count < keys && !begun.isEmpty(); ) {
      if (sendColumn(producer, begun.peek())) {
        begun.remove();
        count++;
      }
    }
  }

  private Row newRow() {
    Row row = new Row();
    // An odd multiplier scatters the ids and never repeats one.
    long number = Integer.toUnsignedLong(keysMade++ * 0x9e3779b1);
    row.id = ("dev-" + Long.toHexString(number | 1L << 32).substring(1)).getBytes(UTF_8);
    return row;
  }

  /** Returns whether this write completes the row. */
  private boolean sendColumn(Producer<byte[], byte[]> producer, Row row) throws IOException {
    int column;
    do column = random.nextInt(COLUMNS);
    while ((row.writtenColumns & 1 << column) != 0);
    row.writtenColumns |= 1 << column;
    row.values[column] = random.nextDouble(-1000, 1000);
    producer.send(new ProducerRecord<>(topic, row.id, encode(row, column)));

    // Where the default partitioner has just put it.
    int partition = Utils.toPositive(Utils.murmur2(row.id)) % nextOffsets.length;
    long offset = nextOffsets[partition]++;
    if (Integer.bitCount(row.writtenColumns) < COLUMNS) return false;

    String id = new String(row.id, UTF_8);
    expected.add(id, id, row.values, "ready-" + partition + "-" + offset);
    tupleCounts[partition]++;
    lastKeys[partition] = row.id;
    return true;
  }

  private byte[] encode(Row row, int written) throws IOException {
    output.reset();
    encoder.writeFixed(header);
    encoder.writeBytes(row.id);
    for (int column = 0; column < COLUMNS; column++) {
      encoder.writeIndex(column == written ? 1 : 0);
      if (column == written) encoder.writeDouble(row.values[column]);
    }
    encoder.flush();
    return output.toByteArray();
  }
}
