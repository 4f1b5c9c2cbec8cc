package driver;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Feeds and watches one side of the benchmark with Kafka's own client. Its settings are system
 * properties. It takes a step's name on standard input, and answers with a line when that is done.
 * However it ends, it deletes the run's topics.
 */
public final class Main {
  /** Enough to reach every partition. */
  private static final int PROBE_KEYS = 200;

  private final String brokers = System.getProperty("brokers");
  private final String inputTopic = System.getProperty("input");
  private final String outputTopic = System.getProperty("output");
  private final int partitions = Integer.getInteger("partitions");
  private final Admin admin = Admin.create(Map.of("bootstrap.servers", brokers));
  private final Input input = new Input(inputTopic, partitions);
  private final Output output = new Output(brokers, System.getProperty("registry"), outputTopic, partitions);
  private Producer<byte[], byte[]> held;

  public static void main(String[] args) throws Exception {
    Main driver = new Main();
    BufferedReader steps = new BufferedReader(new InputStreamReader(System.in));
    Runtime.getRuntime().addShutdownHook(new Thread(driver::deleteTopics));
    for (String step; (step = steps.readLine()) != null; ) {
      String answer = driver.take(step);
      driver.input.checkAllStored();
      System.out.println(answer);
    }
  }

  private String take(String step) throws Exception {
    switch (step) {
      case "load" -> load();
      case "hold" -> hold();
      case "release" -> {
        held.commitTransaction();
        input.skipMarkers();
        output.awaitLast(input.tupleCounts, input.lastIds);
      }
      case "begin" -> {
        createTopics();
        try (var producer = producer(Map.of())) {
          input.begin(producer, Integer.getInteger("pending"));
          input.send(producer, PROBE_KEYS, 1);
        }
      }
      case "probe" -> {
        emptyGroups();
        complete(PROBE_KEYS);
      }
      case "complete" -> complete(Integer.MAX_VALUE);
      case "await" -> output.awaitLast(input.tupleCounts, input.lastIds);
      case "create" -> createTopics();
      case "paceWarmUp" -> pace("warmUpKeys");
      case "pace" -> {
        return pace("keys");
      }
      case "check" -> {
        return check();
      }
      default -> throw new IllegalArgumentException("No such step: " + step);
    }
    return "done";
  }

  private void load() throws Exception {
    createTopics();
    try (var producer = producer(Map.of())) {
      input.send(producer, Integer.getInteger("warmUpKeys"), Integer.getInteger("warmUpPending"));
    }
  }

  /** Sends the timed input in a transaction that hides it until "release". */
  private void hold() throws Exception {
    if (held == null) {
      held = producer(Map.of("transactional.id", inputTopic + "-driver", "transaction.timeout.ms", 900_000));
      held.initTransactions();
    }
    held.beginTransaction();
    input.send(held, Integer.getInteger("keys"), Integer.getInteger("pending"));
    // So that this JVM has no collection to make while a side is timed.
    System.gc();
  }

  private void createTopics() throws Exception {
    NewTopic writes = topic(inputTopic).configs(Map.of("message.timestamp.type", "LogAppendTime"));
    admin.createTopics(List.of(writes, topic(outputTopic))).all().get();
    if (Input.IS_KEYLESS) admin.createTopics(List.of(topic(inputTopic + "-rekeyed"))).all().get();
    // A new partition may refuse a producer's first batch and take its second. The first is then never stored.
    Map<TopicPartition, OffsetSpec> ends = new HashMap<>();
    for (int partition = 0; partition < partitions; partition++) {
      ends.put(new TopicPartition(inputTopic, partition), OffsetSpec.latest());
    }
    admin.listOffsets(ends).all().get();
  }

  private String pace(String keys) throws Exception {
    // Kafka's own default, where loading waits for full batches.
    try (var producer = producer(Map.of("linger.ms", 5))) {
      producer.partitionsFor(inputTopic);
      return Latencies.measure(input, output, producer, Integer.getInteger(keys), Integer.getInteger("pending"));
    }
  }

  private void complete(int keys) throws Exception {
    try (var producer = producer(Map.of())) {
      input.complete(producer, keys);
    }
  }

  /** Kafka Streams stays in its group when it stops, and its successor would wait for the session to end. */
  private void emptyGroups() throws Exception {
    for (var group : admin.listGroups().all().get()) {
      String id = group.groupId();
      if (!id.startsWith(System.getProperty("name"))) continue;
      if (admin.describeConsumerGroups(List.of(id)).all().get().get(id).members().isEmpty()) continue;
      admin.removeMembersFromConsumerGroup(id, new RemoveMembersFromConsumerGroupOptions()).all().get();
    }
  }

  private String check() throws Exception {
    String found = output.digest().toString();
    if (!found.equals(input.expected.toString())) {
      throw new IllegalStateException("Expected " + input.expected + ", but found " + found + ".");
    }
    return found;
  }

  private void deleteTopics() {
    String prefix = System.getProperty("name");
    var names = admin.listTopics().names().toCompletionStage().toCompletableFuture().join();
    admin.deleteTopics(names.stream().filter(name -> name.startsWith(prefix)).toList());
    // Waits for the deletion.
    admin.close(Duration.ofSeconds(30));
  }

  private NewTopic topic(String name) {
    return new NewTopic(name, Optional.of(partitions), Optional.empty());
  }

  private Producer<byte[], byte[]> producer(Map<String, Object> more) {
    Map<String, Object> settings = new HashMap<>(Map.of("bootstrap.servers", brokers, "batch.size", 65_536, "linger.ms", 1000));
    settings.put("compression.type", System.getProperty("compression"));
    settings.putAll(more);
    return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
  }
}
