package peer;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * One key's waiting values, worked on in their stored form so that the store needs no serde: an
 * entry for each value in arrival order, of the column's number and a double.
 */
final class Queues {
  static final int COLUMNS = 4;
  static final byte[] EMPTY = {};
  private static final int ENTRY_BYTES = 1 + Double.BYTES;
  private static final int ALL_COLUMNS = (1 << COLUMNS) - 1;

  private Queues() {}

  static byte[] append(byte[] queues, int column, double value) {
    byte[] longer = Arrays.copyOf(queues, queues.length + ENTRY_BYTES);
    ByteBuffer.wrap(longer).put(queues.length, (byte) column).putDouble(queues.length + 1, value);
    return longer;
  }

  static boolean hasEveryColumn(byte[] queues) {
    int seen = 0;
    for (int at = 0; at < queues.length; at += ENTRY_BYTES) seen |= 1 << queues[at];
    return seen == ALL_COLUMNS;
  }

  /** Moves each column's oldest value into {@code tuple}, and returns what still waits. */
  static byte[] takeOldest(byte[] queues, double[] tuple) {
    int restBytes = queues.length - COLUMNS * ENTRY_BYTES;
    byte[] rest = restBytes == 0 ? EMPTY : new byte[restBytes];
    ByteBuffer entries = ByteBuffer.wrap(queues);
    int taken = 0;
    int kept = 0;
    for (int at = 0; at < queues.length; at += ENTRY_BYTES) {
      int column = queues[at];
      if ((taken & 1 << column) == 0) {
        taken |= 1 << column;
        tuple[column] = entries.getDouble(at + 1);
      } else {
        System.arraycopy(queues, at, rest, kept, ENTRY_BYTES);
        kept += ENTRY_BYTES;
      }
    }
    return rest;
  }
}
