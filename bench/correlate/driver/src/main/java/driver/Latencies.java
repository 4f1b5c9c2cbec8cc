package driver;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.Producer;

/** Sends writes at a steady rate, and times each tuple from when its last write was due. */
final class Latencies {
  private static final long NANOS_APART = 1_000_000_000L / Integer.getInteger("rate", 1);
  private static final long LEAST_SLEEP_NANOS = 500_000;

  private final Map<String, Long> dueNanos = new ConcurrentHashMap<>();
  private final long[] latencies;
  private long nextDueNanos = System.nanoTime();
  private int seen;

  private Latencies(int keys) {
    latencies = new long[keys];
  }

  /** The median, the 99th percentile and the worst, in seconds, as a JSON array. */
  static String measure(Input input, Output output, Producer<byte[], byte[]> producer, int keys, int pending)
      throws IOException {
    Latencies run = new Latencies(keys);
    input.beforeWrite = run::awaitTurn;
    var reading = CompletableFuture.runAsync(() -> output.readNext(keys, run::saw));
    input.send(producer, keys, pending);
    reading.join();
    Arrays.sort(run.latencies);
    return Arrays.toString(new double[] {run.quantile(0.5), run.quantile(0.99), run.quantile(1)});
  }

  /** Timing from the schedule, not from the send, counts a stalled producer's wait too. */
  private void awaitTurn(Key completed) {
    nextDueNanos += NANOS_APART;
    while (nextDueNanos > System.nanoTime()) LockSupport.parkNanos(LEAST_SLEEP_NANOS);
    if (completed != null) dueNanos.put(completed.id(), nextDueNanos);
  }

  private void saw(byte[] key) {
    latencies[seen++] = System.nanoTime() - dueNanos.remove(new String(key, UTF_8));
  }

  private double quantile(double share) {
    return latencies[(int) ((latencies.length - 1) * share)] / 1e9;
  }
}
