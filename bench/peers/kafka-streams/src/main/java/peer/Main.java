package peer;

import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;

/**
 * Lakeweir's monitor as a Kafka Streams program. Each argument is name=value: a Kafka Streams
 * setting, or one of input, output, write.schema.id, tuple.schema.id, store and max.keys.
 */
public final class Main {
  public static void main(String[] args) {
    Properties settings = new Properties();
    for (String arg : args) {
      String[] pair = arg.split("=", 2);
      settings.put(pair[0], pair[1]);
    }
    settings.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);

    KafkaStreams streams = new KafkaStreams(topology(settings), settings);
    streams.setStateListener((state, before) -> {
      if (state == KafkaStreams.State.ERROR) Runtime.getRuntime().halt(1);
    });
    Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
    streams.start();
  }

  private static Topology topology(Properties settings) {
    int writeSchemaId = Integer.parseInt(settings.getProperty("write.schema.id"));
    int tupleSchemaId = Integer.parseInt(settings.getProperty("tuple.schema.id"));
    var keys = Serdes.Bytes();
    var values = Serdes.ByteArray();
    Topology topology = new Topology();
    String input = settings.getProperty("input");
    if (Workload.IS_KEYLESS) {
      topology
          .addSource("keyless", keys.deserializer(), values.deserializer(), input)
          .addProcessor("rekey", () -> new Rekey(writeSchemaId), "keyless")
          .addSink("rekeyed", input + "-rekeyed", keys.serializer(), values.serializer(), "rekey");
      input += "-rekeyed";
    }
    return topology
        .addSource("writes", keys.deserializer(), values.deserializer(), input)
        .addProcessor("monitor", () -> new Monitor(writeSchemaId, tupleSchemaId), "writes")
        .addStateStore(store(settings), "monitor")
        .addSink("tuples", settings.getProperty("output"), keys.serializer(), values.serializer(), "monitor");
  }

  private static StoreBuilder<KeyValueStore<Bytes, byte[]>> store(Properties settings) {
    String kind = settings.getProperty("store");
    KeyValueBytesStoreSupplier supplier = switch (kind) {
      case "rocksdb" -> Stores.persistentKeyValueStore(Monitor.STORE);
      case "tree" -> Stores.inMemoryKeyValueStore(Monitor.STORE);
      // The one built-in store that hashes its keys. max.keys must be enough never to evict.
      case "hash" -> Stores.lruMap(Monitor.STORE, Integer.parseInt(settings.getProperty("max.keys")));
      default -> throw new IllegalArgumentException("store is rocksdb, tree or hash, not " + kind);
    };
    var builder = Stores.keyValueStoreBuilder(supplier, Serdes.Bytes(), Serdes.ByteArray());
    boolean cached = !"0".equals(settings.getProperty(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG));
    return cached ? builder.withCachingEnabled() : builder;
  }
}
