package peer;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.apache.kafka.streams.state.KeyValueStore;

/**
 * Queues each column's values by key, and emits a tuple when all four have one. It calls Avro's
 * decoder and encoder field by field, as generated code does, and builds no record objects.
 */
final class Monitor implements Processor<Bytes, byte[], Bytes, byte[]> {
  static final String STORE = "pending";
  /** The Confluent framing: a zero byte and the schema's id. */
  private static final int HEADER_BYTES = 5;

  private final int writeSchemaId;
  private final byte[] tupleHeader;
  private final double[] tuple = new double[Queues.COLUMNS];
  private final ByteArrayOutputStream output = new ByteArrayOutputStream();
  private final BinaryEncoder encoder = EncoderFactory.get().binaryEncoder(output, null);
  private BinaryDecoder decoder;
  private ProcessorContext<Bytes, byte[]> context;
  private KeyValueStore<Bytes, byte[]> pending;

  Monitor(int writeSchemaId, int tupleSchemaId) {
    this.writeSchemaId = writeSchemaId;
    this.tupleHeader = ByteBuffer.allocate(HEADER_BYTES).putInt(1, tupleSchemaId).array();
  }

  @Override
  public void init(ProcessorContext<Bytes, byte[]> context) {
    this.context = context;
    this.pending = context.getStateStore(STORE);
  }

  @Override
  public void process(Record<Bytes, byte[]> write) {
    try {
      byte[] stored = pending.get(write.key());
      byte[] queues = withValuesOf(write.value(), stored == null ? Queues.EMPTY : stored);
      if (Queues.hasEveryColumn(queues)) {
        queues = Queues.takeOldest(queues, tuple);
        context.forward(write.withValue(encodeTuple(write.key())));
      }
      // Putting null deletes, without the read that delete() makes.
      pending.put(write.key(), queues.length == 0 ? null : queues);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private byte[] withValuesOf(byte[] write, byte[] queues) throws IOException {
    if (write[0] != 0 || ByteBuffer.wrap(write).getInt(1) != writeSchemaId) {
      throw new IOException("A write has an unknown schema.");
    }
    decoder = DecoderFactory.get().binaryDecoder(write, HEADER_BYTES, write.length - HEADER_BYTES, decoder);
    // The id is the record's key too.
    decoder.skipString();
    for (int column = 0; column < Queues.COLUMNS; column++) {
      if (decoder.readIndex() == 1) queues = Queues.append(queues, column, decoder.readDouble());
    }
    return queues;
  }

  private byte[] encodeTuple(Bytes id) throws IOException {
    RecordMetadata position = context.recordMetadata().orElseThrow();
    output.reset();
    encoder.writeFixed(tupleHeader);
    // Avro writes a string as it writes bytes, and the key is UTF-8 already.
    encoder.writeBytes(id.get());
    for (double value : tuple) {
      encoder.writeIndex(1);
      encoder.writeDouble(value);
    }
    encoder.writeString("ready-" + position.partition() + "-" + position.offset());
    encoder.flush();
    return output.toByteArray();
  }
}
