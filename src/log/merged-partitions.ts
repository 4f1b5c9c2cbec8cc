import type { Clock } from '../time/clock.js';
import { within } from '../time/waiting.js';
import type { EventLog, Position, Reader } from './event-log.js';
import { RecordCursor } from './record-cursor.js';

const POLL_MS = 5000;
/** The others wait for a partition that may have a backlog, so an empty one must say so soon. */
const BACKLOG_POLL_MS = 25;

/** One partition in a merge. Its position is that of its current record. */
export class MergedPartition implements Position {
  readonly topic: string;
  readonly partition: number;
  offset: number;
  /** Undefined while it has no record at hand. */
  current: RecordCursor | undefined;
  caughtUp = false;
  lastTurn = 0;

  readonly #reader: Reader;
  #nextOffset: number;
  #polling: Promise<void> | undefined;

  constructor(log: EventLog, { topic, partition, offset }: Position) {
    this.topic = topic;
    this.partition = partition;
    this.offset = this.#nextOffset = offset;
    this.#reader = log.openReader(topic, partition, offset);
  }

  /** A failure stays, so every later call sees it. */
  poll(): Promise<void> {
    this.#polling ??= this.#reader.poll(this.caughtUp ? POLL_MS : BACKLOG_POLL_MS).then((batch) => {
      this.#polling = undefined;
      this.#nextOffset = batch.nextOffset;
      this.caughtUp = batch.caughtUp;
      this.current = new RecordCursor(batch);
      this.advance();
    });
    return this.#polling;
  }

  advance(): void {
    if (!this.current?.next()) this.current = undefined;
    this.offset = this.current?.offset ?? this.#nextOffset;
  }

  close(): void {
    this.#reader.close();
  }
}

/** Reads partitions of several topics in the order of their records' times, so that none runs ahead during a backlog. */
export class MergedPartitions {
  readonly partitions: readonly MergedPartition[];
  readonly #clock: Clock;
  #turn = 0;

  constructor(log: EventLog, clock: Clock, positions: readonly Position[]) {
    this.partitions = positions.map((position) => new MergedPartition(log, position));
    this.#clock = clock;
  }

  get caughtUp(): boolean {
    return this.partitions.every(({ current, caughtUp }) => !current && caughtUp);
  }

  /** Polls the partitions that have run out, and waits for one unless `earliest` has something. */
  async refill(waitMs: number, wake?: AbortSignal): Promise<void> {
    const polled = Promise.race(
      this.partitions.filter(({ current }) => !current).map((each) => each.poll()),
    );
    await within(polled, this.earliest() ? 0 : waitMs, this.#clock, wake);
  }

  /** Undefined when there is no record, or while a partition with a backlog may hold an earlier one. */
  earliest(): MergedPartition | undefined {
    let earliest: MergedPartition | undefined;
    for (const each of this.partitions) {
      if (!each.current && !each.caughtUp) return undefined;
      if (!each.current) continue;
      const lead = earliest ? earliest.current!.timeMs - each.current.timeMs : 1;
      if (lead > 0 || (lead === 0 && each.lastTurn < earliest!.lastTurn)) earliest = each;
    }
    return earliest;
  }

  /** Passes a partition's current record. Among equal times, the others then go first. */
  take(partition: MergedPartition): void {
    partition.lastTurn = ++this.#turn;
    partition.advance();
  }

  close(): void {
    for (const partition of this.partitions) partition.close();
  }
}
