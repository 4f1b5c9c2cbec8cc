package driver;

/** A count and a hash of tuples that doesn't depend on their order. */
final class Digest {
  private long count;
  private long sum;

  void add(String key, String id, double[] values, String tupleId) {
    long hash = mix(mix(mix(0, key), id), tupleId);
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
