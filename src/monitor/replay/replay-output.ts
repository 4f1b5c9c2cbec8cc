import { ByteWriter } from '../../bytes/byte-writer.js';
import type { Row } from '../../columns/row.js';
import { LakeweirError } from '../../diagnostics/errors.js';
import { JsonLines } from '../../events/json-lines.js';
import { homeOf, KeyText } from '../../events/key-text.js';
import { AvroEncoder, JsonEncoder } from '../../events/row-encoder.js';
import { avroSchemaOf, type RowShape } from '../../events/row-shape.js';
import { expiredShape, keyColumnsOf, tupleShape } from '../../events/table-shapes.js';
import { Outbox } from '../../log/outbox.js';
import { Spool } from '../../log/spool.js';
import type { LazyId, ResultSink } from '../result-rows.js';
import { PartitionRun, type Tally } from './partition-run.js';
import type { PartitionReplay, Subject } from './replay-plan.js';

export type RowKind = 'tuples' | 'expired';

export interface Replay {
  readonly subject: Subject;
  readonly partitions: readonly PartitionReplay[];
  readonly kinds: readonly RowKind[];
  /** Rises as the replay runs. */
  readonly tally: Tally;
}

type TakeRow = ResultSink['tuple'];

const shapeOf = ({ monitor, table }: Subject, kind: RowKind): RowShape =>
  (kind === 'tuples' ? tupleShape : expiredShape)(monitor.name, table);

/** Drops the rows of a kind that is not wanted. */
export function sinkOf(
  { subject, kinds }: Replay,
  takerOf: (shape: RowShape, kind: RowKind) => TakeRow,
): ResultSink {
  const taker = (kind: RowKind): TakeRow =>
    kinds.includes(kind) ? takerOf(shapeOf(subject, kind), kind) : () => {};
  return { tuple: taker('tuples'), expired: taker('expired') };
}

/** Runs one partition after another, and pauses after each batch. */
async function* runAll(
  { subject, partitions, tally }: Replay,
  sink: ResultSink,
): AsyncGenerator<number> {
  for (const plan of partitions) {
    const run = new PartitionRun(subject, plan, sink, tally);
    await run.warmUp();
    yield* run.run();
  }
}

/** The replay's rows as pages of JSON Lines. */
export async function* replayLines(replay: Replay): AsyncGenerator<Buffer> {
  const lines = new JsonLines();
  const sink = sinkOf(replay, ({ fields }) => {
    const encoder = new JsonEncoder(fields);
    return (row) => lines.add(encoder, row);
  });
  for await (const _ of runAll(replay, sink)) yield* lines.take();
}

async function publisher(
  { topics, table, writes, retentionMs }: Subject,
  name: string,
  shape: RowShape,
  outbox: Outbox,
): Promise<TakeRow> {
  const { log, registry } = topics;
  const topic =
    (await log.findTopic(name)) ??
    (await log.ensureTopic({ name, partitions: writes.partitions, retentionMs, input: false }));
  const encoder = registry?.register
    ? new AvroEncoder(shape.fields, await registry.register(`${name}-value`, avroSchemaOf(shape)))
    : new JsonEncoder(shape.fields);
  const keyText = new KeyText(table.columns, keyColumnsOf(table));
  const value = new ByteWriter();
  return (row: Row, id: LazyId) => {
    const key = keyText.of(row);
    value.length = 0;
    encoder.encode(row, value);
    if (outbox.lane(topic, homeOf(key, topic.partitions)).add(key, value)) return;
    throw new LakeweirError(`Row ${id()} is more than ${name} takes. Nothing was published.`);
  };
}

/** Publishes all of the replay's rows, or none, in the form that the live topics have. */
export async function publishReplay(replay: Replay, names: Record<RowKind, string>): Promise<void> {
  const { subject, kinds } = replay;
  const outbox = new Outbox();
  const takers = new Map<RowKind, TakeRow>();
  for (const kind of kinds)
    takers.set(kind, await publisher(subject, names[kind], shapeOf(subject, kind), outbox));
  const spool = new Spool();
  try {
    const sink = sinkOf(replay, (_, kind) => takers.get(kind)!);
    for await (const _ of runAll(replay, sink)) spool.add(outbox.takeFull());
    spool.add(outbox.take());
    await subject.topics.log.publish(spool, spool.sizeBytes);
  } finally {
    spool.close();
  }
}
