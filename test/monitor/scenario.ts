import { readTopic } from '../../src/app/read-topic.js';
import { runWorker } from '../../src/app/worker.js';
import type { Workspace } from '../../src/app/workspace.js';
import { Outbox, spanOf } from '../../src/log/outbox.js';
import { parseLines } from '../support/project.js';

export const PAIRS = {
  tables: { t: { key: ['k'], columns: { k: 'string', a: 'int', b: 'int', note: 'string' } } },
  monitors: { m: { table: 't', watch: ['a', 'b'] } },
};

export const pairsWith = (table: object, monitor: object = {}): object => ({
  tables: { t: { ...PAIRS.tables.t, ...table } },
  monitors: { m: { ...PAIRS.monitors.m, ...monitor } },
});

export interface RawRecord {
  readonly partition?: number;
  readonly key?: Buffer | string;
  readonly value: object | Buffer | string | null;
}

const bytesOf = (given: object | string): Buffer =>
  Buffer.isBuffer(given)
    ? given
    : Buffer.from(typeof given === 'string' ? given : JSON.stringify(given));

/** Appends records unchecked, where a producer that knows nothing of Lakeweir might put them. */
export async function produce(
  workspace: Workspace,
  topic: string,
  records: readonly RawRecord[],
): Promise<void> {
  const topics = await workspace.topics();
  const target = await (topic.startsWith('writes.')
    ? topics.ensure(topic)
    : topics.ensureForeign(topic));
  const outbox = new Outbox();
  for (const { partition = 0, key, value } of records) {
    outbox
      .lane(target, partition)
      .add(
        key === undefined ? null : spanOf(bytesOf(key)),
        value === null ? null : spanOf(bytesOf(value)),
      );
  }
  await topics.log.publish(outbox.take());
}

export const drain = (workspace: Workspace): Promise<void> =>
  runWorker(workspace, { stop: new AbortController().signal, drain: true });

export async function textOf(pages: AsyncIterable<Buffer>): Promise<string> {
  let text = '';
  for await (const page of pages) text += page;
  return text;
}

export const rowsOf = async (
  workspace: Workspace,
  topic: string,
): Promise<Record<string, unknown>[]> => parseLines(await textOf(readTopic(workspace, topic)));

/** Without `_id` and nulls, in a fixed order. */
export const plain = (rows: readonly object[]): object[] =>
  rows
    .map((row) =>
      Object.fromEntries(
        Object.entries(row).filter(([name, value]) => name !== '_id' && value !== null),
      ),
    )
    .sort((one, other) => JSON.stringify(one).localeCompare(JSON.stringify(other)));
