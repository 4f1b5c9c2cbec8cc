import type { Settings } from './peer-side.js';
import type { Workload } from './workload.js';

export interface Case {
  readonly writes: number;
  readonly pending: number;
  readonly target: number;
  readonly memoryShare?: number;
  /** How it differs from the headline workload. */
  readonly workload?: Partial<Workload>;
  /** What makes the peer faster here than its usual settings do. */
  readonly peerTuning?: Settings;
}

const HEADLINE = { writes: 10_000_000, target: 3, memoryShare: 0.5 };
const OTHER = { writes: 5_000_000, pending: 10_000, target: 2 };
const FIFTY_COLUMNS = Array.from({ length: 50 }, (_, column) => `reading_${column}`);
const LARGE_BATCHES = {
  'consumer.max.partition.fetch.bytes': 2 ** 22,
  'producer.batch.size': 1_000_000,
};

export const CASES: Readonly<Record<string, Case>> = {
  'pending-10k': { ...HEADLINE, pending: 10_000 },
  'pending-1m': { ...HEADLINE, pending: 1_000_000 },
  json: { ...OTHER, workload: { format: 'json' } },
  'columns-50': { ...OTHER, workload: { columns: FIFTY_COLUMNS }, peerTuning: LARGE_BATCHES },
  'mixed-types': { ...OTHER, workload: { mixed: true } },
  'long-key': { ...OTHER, workload: { key: 'long' }, peerTuning: LARGE_BATCHES },
  'composite-key': { ...OTHER, workload: { key: 'composite' } },
  'hot-key': { ...OTHER, pending: 1, workload: { key: 'hot' } },
  lifetime: { ...OTHER, workload: { lifetimeMs: 3_600_000 } },
  'keep-on-get': { ...OTHER, workload: { deleteOnGet: false } },
  keyless: { ...OTHER, workload: { keyless: true } },
  lz4: { ...OTHER, workload: { compression: 'lz4' } },
  zstd: { ...OTHER, workload: { compression: 'zstd' } },
  'partitions-48': { ...OTHER, workload: { partitions: 48 } },
};
