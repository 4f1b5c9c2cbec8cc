import type { MonitorRules } from '../correlator/rules.js';
import { LakeweirError } from '../diagnostics/errors.js';
import type { Logger } from '../diagnostics/logger.js';
import { counted } from '../diagnostics/wording.js';
import { JsonLines } from '../events/json-lines.js';
import { JsonEncoder } from '../events/row-encoder.js';
import { expiredShape, tupleShape } from '../events/table-shapes.js';
import type { Topics } from '../events/topics.js';
import { readRange, wholeTopic } from '../log/read-topic.js';
import type { Table } from '../topology/monitor-schema.js';
import { type PartitionSink, TablePartition } from './table-partition.js';

/** Runs a monitor over all of its table's writes, and yields its tuples and expired rows as JSON Lines. */
export async function* replay(
  topics: Topics,
  table: Table,
  monitor: MonitorRules,
  logger: Logger,
): AsyncGenerator<Buffer> {
  const writes = await topics.find(`writes.${table.name}`);
  if (!writes) return;
  const ranges = await wholeTopic(topics.log, writes);
  const trimmed = ranges.find(({ start }) => start > 0);
  if (trimmed) {
    throw new LakeweirError(
      `Retention has removed offsets 0 to ${trimmed.start - 1} of ${writes.name} partition ${trimmed.partition}, ` +
        'so a replay would not give what the live run gave.',
    );
  }

  const lines = new JsonLines();
  const tuples = new JsonEncoder(tupleShape(monitor.name, table).fields);
  const expired = new JsonEncoder(expiredShape(monitor.name, table).fields);
  let notYetForwarded = 0;
  const sink: PartitionSink = {
    resultsOf: () => ({
      tuple: (row) => lines.add(tuples, row),
      expired: (row) => lines.add(expired, row),
    }),
    forward: () => notYetForwarded++,
    marked: ({ kind }) => {
      if (kind === 'forwarded') notYetForwarded--;
    },
    deadLetter: () => {},
  };
  for (const range of ranges) {
    const plan = {
      topics,
      table,
      monitors: [monitor],
      partition: range.partition,
      partitions: writes.partitions,
    };
    const partition = new TablePartition(plan, sink);
    for await (const records of readRange(topics.log, writes, range)) {
      await partition.apply(records);
      yield* lines.take();
    }
  }
  if (notYetForwarded > 0) {
    logger.warn(
      `Left out ${counted(notYetForwarded, 'write')} that no worker has yet moved to its key's partition.`,
    );
  }
}
