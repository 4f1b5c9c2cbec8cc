package driver;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;

/** Spells one part of a row as a write: its key, and every fourth column from {@code part} on. */
final class WriteEncoder {
  private static final boolean IS_JSON = System.getProperty("format").equals("json");

  private final byte[] header = ByteBuffer.allocate(5).putInt(1, Integer.getInteger("schemaId")).array();
  private final ByteArrayOutputStream output = new ByteArrayOutputStream();
  private final BinaryEncoder encoder = EncoderFactory.get().binaryEncoder(output, null);

  byte[] encode(Key key, double[] values, int part) throws IOException {
    return IS_JSON ? json(key, values, part) : avro(key, values, part);
  }

  private byte[] avro(Key key, double[] values, int part) throws IOException {
    output.reset();
    encoder.writeFixed(header);
    encoder.writeString(key.id());
    if (Key.IS_COMPOSITE) encoder.writeLong(key.atMicros());
    for (int column = 0; column < values.length; column++) {
      boolean isWritten = column % Input.PARTS == part;
      encoder.writeIndex(isWritten ? 1 : 0);
      if (isWritten) ColumnType.of(column).write(values[column], encoder);
    }
    encoder.flush();
    return output.toByteArray();
  }

  private static byte[] json(Key key, double[] values, int part) {
    StringBuilder text = new StringBuilder("{\"id\":\"").append(key.id()).append('"');
    for (int column = part; column < values.length; column += Input.PARTS) {
      text.append(",\"").append(Input.COLUMNS[column]).append("\":").append(values[column]);
    }
    return text.append('}').toString().getBytes(UTF_8);
  }
}
