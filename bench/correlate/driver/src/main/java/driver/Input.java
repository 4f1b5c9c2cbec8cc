package driver;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.utils.Utils;

/** Makes the seeded writes, and works out the tuples that they must give. */
final class Input {
  /** How many writes bring a row's columns. */
  static final int PARTS = 4;
  static final String[] COLUMNS = System.getProperty("columns").split(",");
  /** Then a side moves the writes to their keys' partitions, and their offsets can't be foreseen. */
  static final boolean IS_KEYLESS = Boolean.getBoolean("keyless");
  private static final boolean DELETES_ON_GET = Boolean.getBoolean("deleteOnGet");

  /** How many tuples each partition must hold, and the {@code _id} of its last one. */
  final long[] tupleCounts;
  final byte[][] lastIds;
  final Digest expected = new Digest();
  /** Told before each write is sent: the key that it completes, or null. */
  Consumer<Key> beforeWrite = key -> {};

  private final String topic;
  private final long[] nextOffsets;
  private final SplittableRandom random = new SplittableRandom(1);
  private final WriteEncoder encoder = new WriteEncoder();
  private final Queue<Row> begun = new ArrayDeque<>();
  private int keysMade;
  private volatile Exception sendFailure;
  private final Callback noteFailure = (stored, failure) -> {
    if (failure != null) sendFailure = failure;
  };

  private final class Row {
    final Key key = Key.number(keysMade++);
    final double[] values = new double[COLUMNS.length];
    int writtenParts;

    boolean isComplete() {
      return Integer.bitCount(writtenParts) == PARTS;
    }
  }

  Input(String topic, int partitions) {
    this.topic = topic;
    nextOffsets = new long[partitions];
    tupleCounts = new long[partitions];
    lastIds = new byte[partitions][];
  }

  /** Sends as many writes as {@code keys} keys take, with {@code pending} keys in the state. */
  void send(Producer<byte[], byte[]> producer, int keys, int pending) throws IOException {
    if (DELETES_ON_GET) sendEachPartOnce(producer, keys, pending);
    else sendPartsAgain(producer, keys * PARTS, pending);
    producer.flush();
  }

  /** A lost write would look like a side that has stalled. */
  void checkAllStored() {
    if (sendFailure != null) throw new IllegalStateException("The driver lost a write.", sendFailure);
  }

  /** The end of a transaction takes an offset in each partition that gets writes. */
  void skipMarkers() {
    Arrays.setAll(nextOffsets, partition -> nextOffsets[partition] + 1);
  }

  /** Sends one part of each of {@code keys} new keys, which then wait. */
  void begin(Producer<byte[], byte[]> producer, int keys) throws IOException {
    for (int count = 0; count < keys; count++) {
      Row row = new Row();
      sendPart(producer, row);
      begun.add(row);
    }
  }

  /** Sends the other parts of up to {@code keys} of those, the oldest first. */
  void complete(Producer<byte[], byte[]> producer, int keys) throws IOException {
    for (int count = 0; count < keys && !begun.isEmpty(); ) {
      if (sendPart(producer, begun.peek())) {
        begun.remove();
        count++;
      }
    }
  }

  /** A key is begun whenever fewer than {@code pending} wait; otherwise a random waiting key gets a part. */
  private void sendEachPartOnce(Producer<byte[], byte[]> producer, int keys, int pending) throws IOException {
    Row[] waiting = new Row[pending];
    int size = 0;
    int begun = 0;
    while (begun < keys || size > 0) {
      int slot;
      if (begun < keys && size < pending) {
        begun++;
        slot = size++;
        waiting[slot] = new Row();
      } else {
        slot = random.nextInt(size);
      }
      if (sendPart(producer, waiting[slot])) waiting[slot] = waiting[--size];
    }
  }

  private void sendPartsAgain(Producer<byte[], byte[]> producer, int writes, int keys) throws IOException {
    Row[] rows = new Row[keys];
    for (int slot = 0; slot < keys; slot++) rows[slot] = new Row();
    for (int count = 0; count < writes; count++) sendPart(producer, rows[random.nextInt(keys)]);
  }

  /** Sends a random missing part, or any part of a complete row. Returns whether that gives a tuple. */
  private boolean sendPart(Producer<byte[], byte[]> producer, Row row) throws IOException {
    int part;
    do part = random.nextInt(PARTS);
    while ((row.writtenParts & 1 << part) != 0 && !row.isComplete());
    row.writtenParts |= 1 << part;
    for (int column = part; column < COLUMNS.length; column += PARTS) row.values[column] = ColumnType.of(column).next(random);
    Key key = row.key;
    beforeWrite.accept(row.isComplete() ? key : null);
    producer.send(new ProducerRecord<>(topic, IS_KEYLESS ? null : key.text(), encoder.encode(key, row.values, part)), noteFailure);

    // Where the default partitioner puts the key.
    int partition = Utils.toPositive(Utils.murmur2(key.text())) % nextOffsets.length;
    long offset = nextOffsets[partition]++;
    if (!row.isComplete()) return false;

    String tupleId = "ready-" + partition + "-" + offset;
    expected.add(key, row.values, tupleId);
    tupleCounts[partition]++;
    lastIds[partition] = tupleId.getBytes(UTF_8);
    return true;
  }
}
