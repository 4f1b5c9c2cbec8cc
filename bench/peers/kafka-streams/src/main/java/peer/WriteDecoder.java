package peer;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadFeature;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.kafka.common.utils.Bytes;

/** Reads a write field by field, as generated code does, and builds no record objects. */
final class WriteDecoder {
  /** The Confluent framing: a zero byte and the schema's id. */
  static final int HEADER_BYTES = 5;
  private static final JsonFactory JSON = JsonFactory.builder().enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER).build();
  private static final List<String> NAMES = Arrays.asList(Workload.COLUMNS);

  /** The last write's columns and their values, up to {@code count}. */
  final int[] columns = new int[Workload.COLUMNS.length];
  final double[] values = new double[Workload.COLUMNS.length];
  int count;
  /** Its key columns, which are read only for a composite key. Any other is the record's key. */
  ByteBuffer id;
  long atMicros;

  private final int schemaId;
  private final MixedTypes mixed = new MixedTypes();
  private BinaryDecoder decoder;

  WriteDecoder(int schemaId) {
    this.schemaId = schemaId;
  }

  void read(byte[] write) throws IOException {
    count = 0;
    if (Workload.IS_JSON) readJson(write);
    else readAvro(write);
  }

  Bytes idOf(byte[] write) throws IOException {
    open(write);
    byte[] bytes = new byte[decoder.readInt()];
    decoder.readFixed(bytes);
    return Bytes.wrap(bytes);
  }

  private void open(byte[] write) throws IOException {
    if (write[0] != 0 || ByteBuffer.wrap(write).getInt(1) != schemaId) {
      throw new IOException("A write has an unknown schema.");
    }
    decoder = DecoderFactory.get().binaryDecoder(write, HEADER_BYTES, write.length - HEADER_BYTES, decoder);
  }

  private void readAvro(byte[] write) throws IOException {
    open(write);
    if (Workload.IS_COMPOSITE) {
      id = decoder.readBytes(id);
      atMicros = decoder.readLong();
    } else {
      decoder.skipString();
    }
    for (int column = 0; column < Workload.COLUMNS.length; column++) {
      if (decoder.readIndex() == 1) add(column, Workload.IS_MIXED ? mixed.read(column, decoder) : decoder.readDouble());
    }
  }

  private void readJson(byte[] write) throws IOException {
    try (JsonParser parser = JSON.createParser(write)) {
      parser.nextToken();
      for (String name; (name = parser.nextFieldName()) != null; ) {
        parser.nextToken();
        if (!name.equals("id")) add(NAMES.indexOf(name), parser.getDoubleValue());
      }
    }
  }

  private void add(int column, double value) {
    columns[count] = column;
    values[count++] = value;
  }
}
