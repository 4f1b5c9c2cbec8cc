package peer;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.apache.kafka.streams.state.KeyValueStore;

/** Queues each column's values by key, and emits a tuple when every column has one. */
final class Monitor implements Processor<Bytes, byte[], Bytes, byte[]> {
  static final String STORE = "pending";
  private static final Duration EXPIRY_INTERVAL = Duration.ofSeconds(1);

  private final WriteDecoder write;
  private final byte[] tupleHeader;
  private final double[] tuple = new double[Workload.COLUMNS.length];
  private final ByteArrayOutputStream output = new ByteArrayOutputStream();
  private final BinaryEncoder encoder = EncoderFactory.get().binaryEncoder(output, null);
  private final MixedTypes mixed = new MixedTypes();
  private ProcessorContext<Bytes, byte[]> context;
  private KeyValueStore<Bytes, byte[]> pending;

  Monitor(int writeSchemaId, int tupleSchemaId) {
    this.write = new WriteDecoder(writeSchemaId);
    this.tupleHeader = ByteBuffer.allocate(WriteDecoder.HEADER_BYTES).putInt(1, tupleSchemaId).array();
  }

  @Override
  public void init(ProcessorContext<Bytes, byte[]> context) {
    this.context = context;
    this.pending = context.getStateStore(STORE);
    if (Workload.LIFETIME_MS > 0) context.schedule(EXPIRY_INTERVAL, PunctuationType.WALL_CLOCK_TIME, this::findExpired);
  }

  @Override
  public void process(Record<Bytes, byte[]> record) {
    try {
      write.read(record.value());
      byte[] stored = pending.get(record.key());
      byte[] queues = Queues.append(stored == null ? Queues.EMPTY : stored, write, record.timestamp());
      if (Queues.hasEveryColumn(queues)) {
        queues = Workload.DELETES_ON_GET ? Queues.takeOldest(queues, tuple) : Queues.keepNewest(queues, tuple);
        context.forward(record.withValue(encodeTuple(record.key())));
      }
      // Putting null deletes, without the read that delete() makes.
      pending.put(record.key(), queues.length == 0 ? null : queues);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** The benchmark times the cost of looking. Its lifetime is longer than its run. */
  private void findExpired(long nowMs) {
    try (var keys = pending.all()) {
      keys.forEachRemaining(key -> {
        if (Queues.oldestMs(key.value) + Workload.LIFETIME_MS <= nowMs) throw new IllegalStateException("A value expired.");
      });
    }
  }

  private byte[] encodeTuple(Bytes key) throws IOException {
    RecordMetadata position = context.recordMetadata().orElseThrow();
    output.reset();
    encoder.writeFixed(tupleHeader);
    // Avro writes a string as it writes bytes, and the id is UTF-8 already.
    if (Workload.IS_COMPOSITE) {
      encoder.writeBytes(write.id);
      encoder.writeLong(write.atMicros);
    } else {
      encoder.writeBytes(key.get());
    }
    for (int column = 0; column < tuple.length; column++) {
      encoder.writeIndex(1);
      if (Workload.IS_MIXED) mixed.write(column, tuple[column], encoder);
      else encoder.writeDouble(tuple[column]);
    }
    encoder.writeString("ready-" + position.partition() + "-" + position.offset());
    encoder.flush();
    return output.toByteArray();
  }
}
