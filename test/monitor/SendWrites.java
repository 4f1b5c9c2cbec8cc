import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Sends a and b for some keys with each compression, on the partitions that Java's client picks. */
public class SendWrites {
  public static void main(String[] args) {
    for (String codec : new String[] {"gzip", "snappy", "lz4", "zstd"}) {
      Map<String, Object> settings =
          Map.of("bootstrap.servers", args[0], "compression.type", codec, "batch.size", 500_000, "linger.ms", 500);
      try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
        for (int n = 0; n < Integer.parseInt(args[2]); n++) {
          String key = codec + "-\u00e9" + n;
          for (String column : new String[] {"a", "b"}) {
            producer.send(new ProducerRecord<>(args[1], key, "{\"k\":\"%s\",\"%s\":%d}".formatted(key, column, n)));
          }
        }
      }
    }
  }
}
