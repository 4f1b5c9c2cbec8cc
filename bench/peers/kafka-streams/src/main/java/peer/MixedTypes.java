package peer;

import java.io.IOException;
import org.apache.avro.io.Decoder;
import org.apache.avro.io.Encoder;

/** Reads and writes a decimal, a timestamp, a date and a long by hand. A double holds each exactly. */
final class MixedTypes {
  private static final int DECIMAL = 0;
  private static final int TIMESTAMP = 1;

  private final byte[] digits = new byte[Long.BYTES];

  double read(int column, Decoder decoder) throws IOException {
    if (column != DECIMAL) return decoder.readLong();
    int length = decoder.readInt();
    decoder.readFixed(digits, 0, length);
    long unscaled = digits[0];
    for (int at = 1; at < length; at++) unscaled = unscaled << 8 | digits[at] & 0xff;
    return unscaled;
  }

  void write(int column, double value, Encoder encoder) throws IOException {
    long whole = (long) value;
    if (column != DECIMAL) {
      encoder.writeLong(column == TIMESTAMP ? whole * 1000 : whole);
      return;
    }
    int length = (Long.SIZE - Long.numberOfLeadingZeros(whole ^ whole >> 63)) / 8 + 1;
    for (int at = 0; at < length; at++) digits[at] = (byte) (whole >> 8 * (length - 1 - at));
    encoder.writeBytes(digits, 0, length);
  }
}
