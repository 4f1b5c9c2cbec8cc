package driver;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** The tuples topic, as a read_committed consumer sees it. */
final class Output {
  private static final long STALL_LIMIT_MS = 120_000;

  private final Consumer<byte[], byte[]> consumer;
  private final List<TopicPartition> partitions;
  private final String registry;
  private final Map<Integer, GenericDatumReader<GenericRecord>> readers = new HashMap<>();
  private long tuplesRead;

  Output(String brokers, String registry, String topic, int partitionCount) {
    this.registry = registry;
    partitions = IntStream.range(0, partitionCount).mapToObj(n -> new TopicPartition(topic, n)).toList();
    Map<String, Object> settings = Map.of(
        "bootstrap.servers", brokers,
        "isolation.level", "read_committed",
        "auto.offset.reset", "none",
        "fetch.max.wait.ms", 50,
        "max.poll.records", 10_000,
        "receive.buffer.bytes", -1);
    consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    consumer.assign(partitions);
  }

  /** Returns once each partition's last tuple is visible, having read only the topic's tail. */
  void awaitLast(long[] counts, byte[][] lastIds) throws InterruptedException {
    if (Input.IS_KEYLESS) {
      // No tuple is known to be the last, so all are counted.
      readNext(Arrays.stream(counts).sum() - tuplesRead, key -> {});
      return;
    }
    awaitOffsets(counts);
    // Transaction markers take offsets too, so the last tuple is here or a little later.
    Set<Integer> open = new HashSet<>();
    for (TopicPartition partition : partitions) {
      long count = counts[partition.partition()];
      consumer.seek(partition, Math.max(count - 1, 0));
      if (count > 0) open.add(partition.partition());
    }
    long start = System.currentTimeMillis();
    while (!open.isEmpty()) {
      failIfStalled(start);
      for (var record : consumer.poll(Duration.ofSeconds(1))) {
        if (endsWith(record.value(), lastIds[record.partition()])) open.remove(record.partition());
      }
    }
  }

  /** Reads on from where the last call stopped, and passes on each tuple's key. */
  void readNext(long count, java.util.function.Consumer<byte[]> saw) {
    if (tuplesRead == 0) consumer.seekToBeginning(partitions);
    long progressAt = System.currentTimeMillis();
    for (long end = tuplesRead + count; tuplesRead < end; failIfStalled(progressAt)) {
      var records = consumer.poll(Duration.ofSeconds(1));
      for (var record : records) saw.accept(record.key());
      tuplesRead += records.count();
      if (!records.isEmpty()) progressAt = System.currentTimeMillis();
    }
  }

  Digest digest() throws IOException {
    Digest digest = new Digest();
    var ends = consumer.endOffsets(partitions);
    consumer.seekToBeginning(partitions);
    double[] values = new double[Input.COLUMNS.length];
    BinaryDecoder decoder = null;
    GenericRecord tuple = null;
    while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
      for (var record : consumer.poll(Duration.ofMillis(100))) {
        byte[] bytes = record.value();
        if (bytes[0] != 0) throw new IOException("A tuple is not in the Confluent framing.");
        decoder = DecoderFactory.get().binaryDecoder(bytes, 5, bytes.length - 5, decoder);
        tuple = readers.computeIfAbsent(ByteBuffer.wrap(bytes).getInt(1), this::readerOf).read(tuple, decoder);
        for (int column = 0; column < values.length; column++) values[column] = ColumnType.of(column).inTuple(tuple.get(Input.COLUMNS[column]));
        long atMicros = Key.IS_COMPOSITE ? (Long) tuple.get("at") : 0;
        digest.add(new Key(tuple.get("id").toString(), atMicros, record.key()), values, tuple.get("_id").toString());
      }
    }
    return digest;
  }

  private void awaitOffsets(long[] counts) throws InterruptedException {
    long total = Arrays.stream(counts).sum();
    long leftBefore = -1;
    long progressAt = 0;
    while (true) {
      long left = consumer.endOffsets(partitions).entrySet().stream()
          .mapToLong(end -> Math.max(counts[end.getKey().partition()] - end.getValue(), 0))
          .sum();
      if (left == 0) return;
      if (left != leftBefore) progressAt = System.currentTimeMillis();
      leftBefore = left;
      failIfStalled(progressAt);
      // Asking takes CPU from the side being timed, so it is frequent only near the end.
      Thread.sleep(left > total / 4 ? 50 : 10);
    }
  }

  private static boolean endsWith(byte[] tuple, byte[] id) {
    return Arrays.equals(tuple, tuple.length - id.length, tuple.length, id, 0, id.length);
  }

  private static void failIfStalled(long since) {
    if (System.currentTimeMillis() - since > STALL_LIMIT_MS) {
      throw new IllegalStateException("Tuples are missing, and none came for " + STALL_LIMIT_MS + " ms.");
    }
  }

  private GenericDatumReader<GenericRecord> readerOf(int schemaId) {
    try (InputStream body = URI.create(registry + "/schemas/ids/" + schemaId).toURL().openStream()) {
      String schema = new ObjectMapper().readTree(body).get("schema").asText();
      return new GenericDatumReader<>(new Schema.Parser().parse(schema));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
