package peer;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * One key's waiting values, worked on in their stored form so that the store needs no serde: an
 * entry for each value in arrival order, of the column's number, a double and, with a lifetime, its time.
 */
final class Queues {
  static final byte[] EMPTY = {};
  private static final int COLUMNS = Workload.COLUMNS.length;
  private static final int TIME = 1 + Double.BYTES;
  private static final int ENTRY_BYTES = TIME + (Workload.LIFETIME_MS > 0 ? Long.BYTES : 0);
  private static final long ALL_COLUMNS = (1L << COLUMNS) - 1;

  private Queues() {}

  static byte[] append(byte[] queues, WriteDecoder write, long timeMs) {
    byte[] longer = Arrays.copyOf(queues, queues.length + write.count * ENTRY_BYTES);
    ByteBuffer entries = ByteBuffer.wrap(longer);
    for (int index = 0, at = queues.length; index < write.count; index++, at += ENTRY_BYTES) {
      entries.put(at, (byte) write.columns[index]).putDouble(at + 1, write.values[index]);
      if (Workload.LIFETIME_MS > 0) entries.putLong(at + TIME, timeMs);
    }
    return longer;
  }

  static boolean hasEveryColumn(byte[] queues) {
    long seen = 0;
    for (int at = 0; at < queues.length; at += ENTRY_BYTES) seen |= 1L << queues[at];
    return seen == ALL_COLUMNS;
  }

  static long oldestMs(byte[] queues) {
    return ByteBuffer.wrap(queues).getLong(TIME);
  }

  /** Moves each column's oldest value into {@code tuple}, and returns what still waits. */
  static byte[] takeOldest(byte[] queues, double[] tuple) {
    int restBytes = queues.length - COLUMNS * ENTRY_BYTES;
    byte[] rest = restBytes == 0 ? EMPTY : new byte[restBytes];
    ByteBuffer entries = ByteBuffer.wrap(queues);
    long taken = 0;
    int kept = 0;
    for (int at = 0; at < queues.length; at += ENTRY_BYTES) {
      int column = queues[at];
      if ((taken & 1L << column) == 0) {
        taken |= 1L << column;
        tuple[column] = entries.getDouble(at + 1);
      } else {
        System.arraycopy(queues, at, rest, kept, ENTRY_BYTES);
        kept += ENTRY_BYTES;
      }
    }
    return rest;
  }

  /** Copies each column's newest value into {@code tuple}, and returns just those. */
  static byte[] keepNewest(byte[] queues, double[] tuple) {
    byte[] newest = new byte[COLUMNS * ENTRY_BYTES];
    ByteBuffer entries = ByteBuffer.wrap(queues);
    for (int at = 0; at < queues.length; at += ENTRY_BYTES) {
      tuple[queues[at]] = entries.getDouble(at + 1);
      System.arraycopy(queues, at, newest, queues[at] * ENTRY_BYTES, ENTRY_BYTES);
    }
    return newest;
  }
}
