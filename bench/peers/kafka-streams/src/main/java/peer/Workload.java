package peer;

/** What the job is, from system properties. As constants, the JIT compiles away what a case doesn't use. */
final class Workload {
  static final String[] COLUMNS = System.getProperty("columns").split(",");
  /** The columns are a decimal, a timestamp, a date and a long, and not doubles. */
  static final boolean IS_MIXED = Boolean.getBoolean("mixed");
  static final boolean IS_JSON = System.getProperty("format").equals("json");
  /** The key is an id and a time, and not just an id. */
  static final boolean IS_COMPOSITE = System.getProperty("key").equals("composite");
  static final boolean IS_KEYLESS = Boolean.getBoolean("keyless");
  static final boolean DELETES_ON_GET = Boolean.getBoolean("deleteOnGet");
  /** 0 for no limit. */
  static final long LIFETIME_MS = Long.getLong("lifetimeMs");

  private Workload() {}
}
