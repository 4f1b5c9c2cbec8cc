package driver;

import java.util.Arrays;

/** A count and a hash of tuples that doesn't depend on their order. */
final class Digest {
  private long count;
  private long sum;

  void add(Key key, double[] values, String tupleId) {
    long hash = mix(mix(Arrays.hashCode(key.text()), key.id()), key.atMicros());
    if (!Input.IS_KEYLESS) hash = mix(hash, tupleId);
    for (double value : values) hash = mix(hash, Double.doubleToLongBits(value));
    count++;
    sum += hash;
  }

  @Override
  public String toString() {
    return count + " tuples with digest " + Long.toHexString(sum);
  }

  private static long mix(long hash, String text) {
    for (int at = 0; at < text.length(); at++) hash = mix(hash, text.charAt(at));
    return mix(hash, text.length());
  }

  private static long mix(long hash, long value) {
    long mixed = (hash ^ value) * 0x9e3779b97f4a7c15L;
    return mixed ^ mixed >>> 29;
  }
}
