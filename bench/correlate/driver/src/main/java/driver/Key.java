package driver;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;

/** A row's key columns, and the text that a keyed producer gives Kafka for them. */
record Key(String id, long atMicros, byte[] text) {
  private static final String KIND = System.getProperty("key");
  static final boolean IS_COMPOSITE = KIND.equals("composite");

  private static final String LONG_PREFIX =
      "urn:plant:europe-north:building-7:floor-3:line-12:cell-4:press:hydraulic-unit:gateway-0042:channel-9:";
  private static final int DEVICES = 1000;
  private static final long FIRST_MS = Instant.parse("2026-03-04T08:00:00Z").toEpochMilli();
  private static final DateTimeFormatter PRINTED_TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'").withZone(ZoneOffset.UTC);

  static Key number(int number) {
    if (IS_COMPOSITE) {
      String id = device(number % DEVICES);
      long atMs = FIRST_MS + number * 7L;
      String text = "[\"" + id + "\",\"" + PRINTED_TIME.format(Instant.ofEpochMilli(atMs)) + "\"]";
      return new Key(id, atMs * 1000, text.getBytes(UTF_8));
    }
    String id = switch (KIND) {
      case "short" -> device(number);
      case "long" -> LONG_PREFIX + device(number);
      case "hot" -> device(1);
      default -> throw new IllegalArgumentException("No such kind of key: " + KIND);
    };
    return new Key(id, 0, id.getBytes(UTF_8));
  }

  /** An odd multiplier scatters the ids and never repeats one. */
  private static String device(int number) {
    return "dev-" + Long.toHexString(Integer.toUnsignedLong(number * 0x9e3779b1) | 1L << 32).substring(1);
  }
}
