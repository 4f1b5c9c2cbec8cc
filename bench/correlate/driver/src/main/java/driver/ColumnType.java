package driver;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import org.apache.avro.io.Encoder;

/** A value of any type is held as a double: a decimal's cents, a timestamp's milliseconds, a date's days. */
enum ColumnType {
  DECIMAL, TIMESTAMP, DATE, INT, DOUBLE;

  private static final boolean IS_MIXED = Boolean.getBoolean("mixed");
  private static final ColumnType[] MIXED = {DECIMAL, TIMESTAMP, DATE, INT};

  static ColumnType of(int column) {
    return IS_MIXED ? MIXED[column % MIXED.length] : DOUBLE;
  }

  double next(SplittableRandom random) {
    return switch (this) {
      case DECIMAL, INT -> random.nextInt(-10_000_000, 10_000_000);
      case TIMESTAMP -> random.nextLong(1_700_000_000_000L, 1_800_000_000_000L);
      case DATE -> random.nextInt(19_000, 22_000);
      case DOUBLE -> random.nextDouble(-1000, 1000);
    };
  }

  void write(double value, Encoder encoder) throws IOException {
    switch (this) {
      case DECIMAL -> encoder.writeBytes(BigInteger.valueOf((long) value).toByteArray());
      case DOUBLE -> encoder.writeDouble(value);
      default -> encoder.writeLong((long) value);
    }
  }

  double inTuple(Object value) {
    if (value instanceof ByteBuffer bytes) return new BigInteger(bytes.array(), bytes.position(), bytes.remaining()).doubleValue();
    return ((Number) value).doubleValue() / (this == TIMESTAMP ? 1000 : 1);
  }
}
