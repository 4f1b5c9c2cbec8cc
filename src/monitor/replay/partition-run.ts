import type { Row } from '../../columns/row.js';
import { readUnbroken } from '../../log/read-topic.js';
import { RecordCursor } from '../../log/record-cursor.js';
import type { LazyId, ResultSink } from '../result-rows.js';
import { type PartitionSink, TablePartition } from '../table-partition.js';
import { RecordedDetours } from './recorded-detours.js';
import type { PartitionReplay, Subject } from './replay-plan.js';

export interface Tally {
  tuples: number;
  expired: number;
  /** Writes that came on another partition than their key's, and that no worker has moved yet. */
  notForwarded: number;
}

export const emptyTally = (): Tally => ({ tuples: 0, expired: 0, notForwarded: 0 });

/** Puts one partition's writes through the code of the live run, and commits nothing. */
export class PartitionRun {
  readonly partition: TablePartition;
  readonly #subject: Subject;
  readonly #plan: PartitionReplay;
  readonly #detours: RecordedDetours;
  #inRange: boolean;

  constructor(
    subject: Subject,
    plan: PartitionReplay,
    results: ResultSink & Pick<PartitionSink, 'arrived'>,
    tally: Tally,
  ) {
    const { topics, table, monitor, writes } = subject;
    this.#subject = subject;
    this.#plan = plan;
    this.#detours = new RecordedDetours(subject, plan);
    this.#inRange = plan.warmUpFrom === plan.from;
    const gated = {
      tuple: (row: Row, id: LazyId): void => {
        if (!this.#inRange) return;
        tally.tuples++;
        results.tuple(row, id);
      },
      expired: (row: Row, id: LazyId): void => {
        if (!this.#inRange) return;
        tally.expired++;
        results.expired(row, id);
      },
    };
    this.partition = new TablePartition(
      {
        topics,
        table,
        monitors: [monitor],
        partition: plan.partition,
        partitions: writes.partitions,
      },
      {
        resultsOf: () => gated,
        forward: ({ offset }) => {
          if (this.#inRange && offset >= plan.liveOffset) tally.notForwarded++;
        },
        deadLetter: () => {},
        marked: () => {},
        arrived: results.arrived?.bind(results),
      },
      this.#detours,
    );
  }

  /** Builds the state that the partition had where the range starts. */
  async warmUp(): Promise<void> {
    const { readState, warmUpFrom, from } = this.#plan;
    if (readState) this.partition.restore({ state: await readState(), offset: warmUpFrom });
    await this.#detours.open();
    for await (const _ of this.#apply(warmUpFrom, from));
    this.#inRange = true;
  }

  /** After `warmUp`. Pauses after each batch, and yields the offset before which all has been emitted. */
  async *run(): AsyncGenerator<number> {
    const { from, to, closingTimeMs } = this.#plan;
    yield* this.#apply(from, to);
    if (closingTimeMs !== undefined) this.partition.expireAt(to, closingTimeMs);
    yield to;
  }

  async *#apply(start: number, end: number): AsyncGenerator<number> {
    const { topics, writes } = this.#subject;
    const range = { partition: this.#plan.partition, start, end };
    try {
      for await (const batch of readUnbroken(topics.log, writes, range)) {
        const reached = Math.min(batch.nextOffset, end);
        await this.#detours.lookUpTo(reached);
        await this.partition.apply(new RecordCursor(batch, reached));
        yield reached;
      }
    } finally {
      await this.#detours.rest();
    }
  }
}
