import { LakeweirError } from '../../diagnostics/errors.js';
import { RecordPrinter } from '../../events/record-printer.js';
import type { Topics } from '../../events/topics.js';
import type { Topic } from '../../log/event-log.js';
import { type PartitionRange, readUnbroken, wholeTopic } from '../../log/read-topic.js';
import { RecordCursor } from '../../log/record-cursor.js';
import { peek, searchPartition } from '../../log/search-partition.js';
import type { PartitionReplay, Subject } from './replay-plan.js';

interface LiveRow {
  readonly id: string;
  /** Of the writes. */
  readonly partition: number;
  readonly cause: number;
  readonly line: string;
}

/** Quotes inside a value are escaped, so only the field itself can match. */
const ID = /[{,]"_id":"(\w+-(\d+)-(\d+)(-c)?[^"]*)"/;

function parseRow(line: string, topic: Topic): LiveRow {
  const match = ID.exec(line);
  if (!match)
    throw new LakeweirError(
      `${topic.name} holds a record that is no monitor's: ${line.slice(0, 200)}`,
    );
  // What a change of rules set off came just before the write that it is named after.
  const cause = Number(match[3]) - (match[4] ? 0.5 : 0);
  return { id: match[1]!, partition: Number(match[2]), cause, line };
}

/** The position of the last row that came of a write before an offset. Rows must be in the order of one partition's writes. */
export async function lastRowBefore(
  topics: Topics,
  topic: Topic,
  range: PartitionRange,
  offset: number,
): Promise<number | undefined> {
  const printer = new RecordPrinter(topics);
  const read = async (record: RecordCursor): Promise<{ position: number; cause: number }> => ({
    position: record.offset,
    cause: parseRow(await printer.printOne(record, range.partition), topic).cause,
  });
  const isBefore = ({ cause }: { cause: number }): boolean => cause < offset;
  return (await searchPartition(topics.log, topic, range, read, isBefore)).before?.position;
}

/** What the live run published, to one partition, for one partition's writes. */
export class LiveRows {
  readonly #pages: AsyncGenerator<LiveRow[]>;
  #rows: LiveRow[] = [];
  #next = 0;

  private constructor(pages: AsyncGenerator<LiveRow[]>) {
    this.#pages = pages;
  }

  static async open(subject: Subject, name: string, plan: PartitionReplay): Promise<LiveRows[]> {
    const { topics, writes } = subject;
    const topic = await topics.find(name);
    if (!topic) return [];
    const inStep = topic.partitions === writes.partitions;
    const opened: LiveRows[] = [];
    for (const range of await wholeTopic(topics.log, topic)) {
      if (inStep && range.partition !== plan.partition) continue;
      const earlier = inStep ? await lastRowBefore(topics, topic, range, plan.from) : undefined;
      if (earlier === undefined && range.start > 0) await checkStillKept(subject, topic, plan);
      const start = earlier ?? range.start;
      opened.push(new LiveRows(pagesOf(topics, topic, { ...range, start }, plan)));
    }
    return opened;
  }

  /** Adds, by `_id`, the rows not yet taken that came of writes before an offset. */
  async takeBefore(offset: number, into: Map<string, string>): Promise<void> {
    for (;;) {
      for (; this.#next < this.#rows.length; this.#next++) {
        const { id, cause, line } = this.#rows[this.#next]!;
        if (cause >= offset) return;
        into.set(id, line);
      }
      const page = await this.#pages.next();
      if (page.done) return;
      this.#rows = page.value;
      this.#next = 0;
    }
  }

  async close(): Promise<void> {
    await this.#pages.return(undefined);
  }
}

async function* pagesOf(
  topics: Topics,
  topic: Topic,
  range: PartitionRange,
  { partition, from }: PartitionReplay,
): AsyncGenerator<LiveRow[]> {
  const printer = new RecordPrinter(topics);
  for await (const batch of readUnbroken(topics.log, topic, range)) {
    for await (const page of printer.print(new RecordCursor(batch), range.partition)) {
      yield page
        .toString('utf8', 0, page.length - 1)
        .split('\n')
        .map((line) => parseRow(line, topic))
        .filter((row) => row.partition === partition && row.cause >= from);
    }
  }
}

/** Rows are younger than their writes, so those of a write within the retention are all there. */
async function checkStillKept(
  { topics, writes, nowMs, retentionMs }: Subject,
  topic: Topic,
  { partition, from, to }: PartitionReplay,
): Promise<void> {
  const range = { partition, start: from, end: to };
  const firstMs = await peek(topics.log, writes, range, ({ timeMs }) => timeMs);
  if (firstMs === undefined || firstMs >= nowMs - retentionMs) return;
  throw new LakeweirError(
    `Retention may have removed rows of this range from ${topic.name}, so they would show as added.\n` +
      `Compare from a time that it still keeps: --from ${new Date(nowMs - retentionMs * 0.99).toISOString()}.`,
  );
}
