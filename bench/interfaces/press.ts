/** The writes of the `client` suite as text, on Kafka without a registry, so that any client can store them. */
import { PRESS } from '../client/stored-writes.js';
import { writeAt } from '../client/writes.js';
import { Project } from '../harness/project.js';
import type { CaseOptions } from './case.js';

export type Write = ReturnType<typeof writeAt>;

const COLUMNS = Object.keys(PRESS.tables.press.columns) as (keyof Write)[];

export const CSV_HEADER = `${COLUMNS.join()}\n`;

/** Spelled as Lakeweir stores it, so that both sides' topics can be compared byte for byte. */
export const jsonOf = (write: Write): string => JSON.stringify(write, COLUMNS);

export const csvOf = (write: Write): string =>
  COLUMNS.map((column) => (column === 'at' ? write.at.toISOString() : write[column])).join();

export function* batchesOf(count: number, batchSize: number): Generator<Write[]> {
  for (let first = 0; first < count; first += batchSize)
    yield Array.from({ length: Math.min(batchSize, count - first) }, (_, at) =>
      writeAt(first + at),
    );
}

export function* linesOf(
  count: number,
  spell: (write: Write) => string,
  header = '',
): Generator<string> {
  yield header;
  for (const batch of batchesOf(count, 10_000)) yield `${batch.map(spell).join('\n')}\n`;
}

/** With its topic made, since no peer makes one, and with no monitor to take a worker's time. */
export async function createPress({
  scratch,
  servers,
}: CaseOptions): Promise<{ project: Project; brokers: string; topic: string }> {
  const { brokers } = await servers();
  const project = await Project.create(scratch, { tables: PRESS.tables, kafka: { brokers } });
  const topic = await project.open(async (each) => (await each.topics()).ensure('writes.press'));
  return { project, brokers: brokers.join(), topic: topic.name };
}
