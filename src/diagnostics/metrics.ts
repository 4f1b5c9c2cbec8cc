import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';

/** By name without the `lakeweir_` prefix: its label, if any, and its help. Names that end in `_total` only rise. */
const METRICS = {
  ready: ['', "1 when all of this process's pipelines are running."],
  writes_total: ['table', "Offsets of the table's writes that have been processed."],
  writes_lag: ['table', "Offsets of the table's writes that wait."],
  source_lag: ['source', 'Offsets of a source that wait, as TOPIC:TABLE.'],
  tuples_total: ['monitor', 'Tuples emitted.'],
  expired_total: ['monitor', 'Partial rows that expired.'],
  pending_keys: ['monitor', 'Keys with a value that has been in no tuple yet.'],
  oldest_pending_seconds: ['monitor', 'How long the oldest of them has waited.'],
  land_files: ['entity', 'Files in Land.'],
  held_files: ['entity', 'Files that are held in Land.'],
  staged_rows_total: ['entity', 'Rows staged.'],
  staging_lag: ['entity', "Offsets of the entity's source that wait."],
  local_table_lag: ['local_table', 'Rows staged since the last populate.'],
  dead_letters: ['', 'Dead letters that wait.'],
} as const;

export type MetricName = keyof typeof METRICS;

/** A figure that isn't known is left out, since 0 would be wrong. */
export type Sample = readonly [name: MetricName, value: number | null | undefined, label?: string];

/** Prometheus's view of a worker. Figures are handed in at each scrape, so nothing is counted twice. */
export class Metrics {
  readonly #lasting = new Registry();
  readonly contentType: string = this.#lasting.contentType;
  readonly #commits = new Histogram({
    name: 'lakeweir_commit_seconds',
    help: "How long this process's commits took.",
    labelNames: ['pipeline'],
    buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
    registers: [this.#lasting],
  });
  #hasProcessMetrics = false;

  committed(pipeline: string, durationMs: number): void {
    this.#commits.observe({ pipeline }, durationMs / 1000);
  }

  async print(samples: readonly Sample[]): Promise<string> {
    // These run timers, so they start only once someone scrapes.
    if (!this.#hasProcessMetrics)
      collectDefaultMetrics({ register: this.#lasting, eventLoopMonitoringPrecision: 100 });
    this.#hasProcessMetrics = true;
    const registry = new Registry();
    for (const [name, [label, help]] of Object.entries(METRICS)) {
      const known = samples.filter(([of, value]) => of === name && typeof value === 'number');
      if (known.length === 0) continue;
      const labelNames: string[] = label ? [label] : [];
      const options = { name: `lakeweir_${name}`, help, labelNames, registers: [registry] };
      const metric: Pick<Counter, 'inc'> = name.endsWith('_total')
        ? new Counter(options)
        : new Gauge(options);
      for (const [, value, subject] of known) metric.inc(label ? { [label]: subject } : {}, value!);
    }
    return `${await registry.metrics()}\n${await this.#lasting.metrics()}`;
  }
}
