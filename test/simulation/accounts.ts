/** Compares what the broker has committed with what was sent. It reads no fetch and no marker. */
import { RecordCursor } from '../../src/log/record-cursor.js';
import type { MemoryCluster } from './broker/cluster.js';
import { type Deployment, LIFETIME_MS } from './deployment.js';

interface Stored {
  readonly value: string;
  readonly timeMs: number;
}

const BATCH_HEADER_BYTES = 61;

/** Without Lakeweir's own ticks and forwarded writes, which have a key or no value. */
function committed(cluster: MemoryCluster, topic: string): Stored[] {
  const stored: Stored[] = [];
  for (const { batches } of cluster.topics.get(`sim.${topic}`)?.partitions ?? []) {
    const segments = batches
      .filter(({ fate }) => fate === 'committed')
      .map(({ bytes, start, timeMs }) => ({
        ...{ baseOffset: start, timeMs, appendTime: true },
        records: bytes.subarray(BATCH_HEADER_BYTES),
      }));
    const all = { segments, offset: 0, nextOffset: Number.POSITIVE_INFINITY, caughtUp: true };
    for (const record = new RecordCursor(all); record.next();) {
      if (topic === 'writes.t' && (record.key() || !record.value())) continue;
      stored.push({ value: String(record.value()), timeMs: record.timeMs });
    }
  }
  return stored;
}

function differences(what: string, found: readonly string[], wanted: readonly string[]): string[] {
  const excess = new Map<string, number>();
  for (const item of found) excess.set(item, (excess.get(item) ?? 0) + 1);
  for (const item of wanted) excess.set(item, (excess.get(item) ?? 0) - 1);
  return [...excess]
    .filter(([, count]) => count !== 0)
    .map(([item, count]) => `${what}: ${item} ${count < 0 ? 'is missing' : 'is one too many'}`);
}

export function problemsOf(cluster: MemoryCluster, deployment: Deployment): string[] {
  const { sendings, journal, failures, isSending } = deployment;
  const valuesOf = (topic: string): string[] => committed(cluster, topic).map(({ value }) => value);
  const rowsOf = (topic: string): Record<string, string | null>[] =>
    valuesOf(topic).map((value) => JSON.parse(value));
  const input = valuesOf('writes.t');
  const sent = sendings
    .filter(({ outcome }) => outcome !== 'aborted')
    .filter(({ outcome, values }) => outcome === 'stored' || input.includes(values[0]!))
    .flatMap(({ values }) => values);

  const tuples = rowsOf('tuples.m');
  const rows = [...tuples, ...rowsOf('expired.m')];
  const results = rows.flatMap((row) =>
    ['a', 'b'].flatMap((name) =>
      row[name] === null ? [] : [JSON.stringify({ k: row.k, [name]: row[name] })],
    ),
  );
  const letters = rowsOf('dead-letters').map(({ value }) => value!);
  const ids = rows.map(({ _id }) => _id!);

  const firstTimes = new Map<string, number>();
  const early: string[] = [];
  for (const { value, timeMs } of committed(cluster, 'writes.t')) {
    const { k } = JSON.parse(value);
    const isInTime = Math.abs(timeMs - (firstTimes.get(k) ?? Number.NaN)) < LIFETIME_MS;
    if (k && isInTime && !tuples.some((tuple) => tuple.k === k)) early.push(`${k} has no tuple`);
    firstTimes.set(k, timeMs);
  }
  return [
    ...failures,
    ...(isSending ? ['the client is still sending'] : []),
    ...differences('input', input, sent),
    ...differences('output', [...results, ...letters], sent),
    ...differences('ids', ids, [...new Set(ids)]),
    ...early,
    ...(valuesOf('audit').join() === journal.join() ? [] : [`relayed: ${valuesOf('audit')}`]),
  ];
}
