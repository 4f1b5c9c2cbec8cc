/** What the HTTP API answers with. The OpenAPI document and the console's types both come from here. */
import { z } from 'zod';

const count = z.number();
const time = z.string().meta({ format: 'date-time' });
const list = <Item extends z.ZodType>(item: Item): z.ZodReadonly<z.ZodArray<Item>> =>
  z.array(item).readonly();
const names = list(z.string());
const note = z.string().nullable();
const cell = z.string().nullable().describe('A value as Lakeweir prints it, so none is rounded.');
const column = z.object({ name: z.string(), type: z.string() });

const textRecord = z.record(z.string(), cell);

export const topologyReport = z.object({
  name: z.string(),
  log: z.enum(['embedded', 'kafka']),
  canChange: z.boolean().describe('False for a read-only token.'),
  tables: list(z.object({ name: z.string(), key: names, columns: list(column) })),
  monitors: list(
    z.object({
      name: z.string(),
      table: z.string(),
      watch: names,
      deleteOnGet: z.boolean(),
      comment: z.string(),
    }),
  ),
  entities: list(z.object({ name: z.string(), mode: z.string(), takesFiles: z.boolean() })),
  localTables: list(z.object({ name: z.string(), source: z.string() })),
});

const flowNode = z.object({
  id: z.string(),
  kind: z.enum(['topic', 'table', 'monitor', 'land', 'stage', 'localTable']),
  name: z.string(),
  figures: z.partialRecord(
    z.enum(['perSecond', 'lag', 'pending', 'oldestAgeMs', 'files', 'held', 'staged', 'behind']),
    count,
  ),
  trouble: note,
});

const pulsePoint = z.object({
  timeMs: count,
  writesPerSecond: count,
  tuplesPerSecond: count,
  lag: count,
  pending: count.nullable().describe('Null when the keys had not been counted.'),
});

export const flowReport = z.object({
  nodes: list(flowNode),
  edges: list(z.object({ from: z.string(), to: z.string() })),
  history: list(pulsePoint),
  deadLetters: count.nullable().describe('Those that wait.'),
  problems: names,
});

export const monitorReport = z.object({
  monitor: z.string(),
  pending: count,
  oldestAgeMs: count,
  tuples: count,
  expired: count,
  sampled: count.describe('How many of the oldest keys `missing` counts.'),
  missing: list(z.object({ column: z.string(), keys: count })),
  oldest: list(z.object({ row: textRecord, missing: names, ageMs: count, queued: count })),
  warning: note,
  staleMs: count.describe('The age of the oldest figures in this report.'),
  unreadPartitions: count.describe("Other workers' partitions that are not in the figures yet."),
});

export const loggedRecord = z.object({
  topic: z.string(),
  partition: count,
  offset: count,
  at: time,
  fields: textRecord,
  isCut: z.boolean().describe('A long value was cut.'),
});

export const searchReport = z.object({
  records: list(loggedRecord),
  before: count.nullable().describe('Pass it to search on. Null at the start of the topic.'),
});

const fileRecord = z.object({
  file: z.string(),
  status: z.string(),
  batch: count.nullable(),
  asOf: note,
  rows: count.nullable(),
  bytes: count,
  sha256: note,
  archivedAs: note,
  recordedAt: time,
  reason: note,
});

const batchRecord = z.object({
  batch: count,
  status: z.string(),
  mode: z.string(),
  asOf: z.string(),
  files: count,
  read: count,
  staged: count,
  unchanged: count,
  filtered: count,
  rejected: count,
  recordedAt: time,
});

export const landReport = z.object({
  inLandCount: count,
  inLand: list(
    z.object({
      file: z.string(),
      bytes: count,
      landedAt: time,
      status: z.string().describe('new, waiting, held or staged.'),
      cause: note,
      reason: note,
    }),
  ),
  files: list(fileRecord).describe('DIQM, newest first.'),
  batches: list(batchRecord).describe('DPQM, newest first.'),
  hasMore: z.object({ files: z.boolean(), batches: z.boolean() }),
});

export const ingestResult = z.object({ batches: list(batchRecord), kept: list(fileRecord) });

const progress = z.object({ inserted: count, total: count });
const running = progress
  .extend({ id: z.string(), operation: z.string(), requestedBy: z.string(), startedAt: time })
  .nullable();

export const localTableStatus = z.object({
  localTable: z.string(),
  source: z.string(),
  lastInsertedAt: time,
  newRecords: count,
  upTo: count,
  running,
  paused: z.boolean(),
});

export const runsReport = z.object({
  lastInsertedAt: time,
  running,
  paused: z.boolean(),
  behind: count.describe('Rows staged since the last populate, before any are merged or filtered.'),
  runs: list(
    z.object({
      id: z.string(),
      operation: z.string(),
      requestedBy: z.string(),
      committedAt: time,
      durationMs: count,
      inserted: count,
      removed: count,
    }),
  ),
});

export const runResult = z.object({
  inserted: count,
  removed: count,
  lastInsertedAt: time,
  paused: z.boolean(),
});

export const clearPreview = z.object({
  after: time,
  undoneRuns: count,
  removed: count,
  restored: count,
  lastInsertedAt: time,
  version: count.describe('Pass it to the clear, which is refused if the table has changed.'),
});

export const rowsReport = z.object({
  columns: list(column),
  rows: list(list(cell)),
  hasMore: z.boolean(),
});

export const resubmitResult = z.object({
  resubmitted: count,
  alreadyDone: count,
  stillBad: count,
  reasons: list(z.object({ _id: z.string(), reason: z.string() })),
});

const trial = z.object({ tuples: count, expired: count, rows: list(textRecord) });

export const editPreview = z.object({
  yaml: z.string(),
  isShared: z.boolean().describe('Other workers may run the topology, so it has to be deployed.'),
  writes: count.describe('How many recent records were replayed, from an empty state.'),
  current: trial.nullable(),
  edited: trial,
});

export const editResult = z.object({
  applied: z.boolean(),
  reason: note.describe('Why the YAML has to be deployed instead.'),
  yaml: z.string(),
});

export const operationReport = z.object({
  id: z.string(),
  kind: z.string(),
  subject: z.string(),
  status: z.enum(['running', 'completed', 'failed']),
  startedAt: time,
  progress: progress.nullable(),
  result: z.unknown(),
  error: note,
});

export type TextRecord = z.output<typeof textRecord>;
export type TopologyReport = z.output<typeof topologyReport>;
export type FlowNode = z.output<typeof flowNode>;
export type FlowReport = z.output<typeof flowReport>;
export type PulsePoint = z.output<typeof pulsePoint>;
export type MonitorReport = z.output<typeof monitorReport>;
export type LoggedRecord = z.output<typeof loggedRecord>;
export type SearchReport = z.output<typeof searchReport>;
export type LandReport = z.output<typeof landReport>;
export type IngestResult = z.output<typeof ingestResult>;
export type StatusReport = z.output<typeof localTableStatus>;
export type RunsReport = z.output<typeof runsReport>;
export type RunReport = z.output<typeof runResult>;
export type ClearReport = z.output<typeof clearPreview>;
export type RowsReport = z.output<typeof rowsReport>;
export type ResubmitReport = z.output<typeof resubmitResult>;
export type EditPreview = z.output<typeof editPreview>;
export type EditResult = z.output<typeof editResult>;
export type OperationReport = z.output<typeof operationReport>;
