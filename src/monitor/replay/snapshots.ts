/**
 * A snapshot is a table partition's whole state at one offset of its writes. It lies in the same
 * partition of `snapshots.<table>`, as records whose keys say what it is and whose values are pages.
 */
import { createHash } from 'node:crypto';
import type { MonitorRules } from '../../correlator/rules.js';
import { LakeweirError, newerFormat } from '../../diagnostics/errors.js';
import type { Topics } from '../../events/topics.js';
import type { EventLog, Topic } from '../../log/event-log.js';
import { type Lane, spanOf } from '../../log/outbox.js';
import { type PartitionRange, readRange, wholeTopic } from '../../log/read-topic.js';
import type { RecordCursor } from '../../log/record-cursor.js';
import { type Boundary, searchPartition } from '../../log/search-partition.js';
import type { Table } from '../../topology/monitor-schema.js';

const FORMAT_VERSION = 1;
const PAGE_BYTES = 900_000;

/** All of a topology that decides what comes of a table's writes. */
export interface RulesInForce {
  /** A digest of what decides a key's partition. */
  readonly key: string;
  readonly monitors: Readonly<
    Record<string, { readonly digest: string; readonly lifetimeMs: number | null }>
  >;
}

export interface SnapshotHead {
  /** The first write that the state does not include. */
  readonly offset: number;
  /** The log's time there, so no earlier write is younger. */
  readonly timeMs: number;
  readonly sizeBytes: number;
  readonly rules: RulesInForce;
}

export interface Snapshot extends SnapshotHead {
  /** Where the page that was found lies in the snapshots topic, and where all its pages do. */
  readonly position: number;
  readonly start: number;
  readonly end: number;
}

export const snapshotTopicOf = (table: Table): string => `snapshots.${table.name}`;

export async function ensureSnapshotTopic(
  topics: Topics,
  table: Table,
  writes: Topic,
): Promise<Topic> {
  const topic = await topics.ensure(snapshotTopicOf(table), writes.partitions);
  if (topic.partitions >= writes.partitions) return topic;
  throw new LakeweirError(
    `${topic.name} has fewer partitions than the ${writes.partitions} of ${writes.name}. Delete it, and the worker makes it anew.`,
  );
}

const digestOf = (settings: unknown): string =>
  createHash('sha256').update(JSON.stringify(settings)).digest('base64url').slice(0, 16);

export function rulesInForce(
  { zone }: Topics,
  table: Table,
  monitors: readonly MonitorRules[],
): RulesInForce {
  const ofMonitor = (rules: MonitorRules): RulesInForce['monitors'][string] => ({
    digest: digestOf([rules, table.dedupeBy, table.dedupeWindow, zone.name]),
    lifetimeMs: Number.isFinite(rules.lifetimeMs) ? rules.lifetimeMs : null,
  });
  return {
    key: digestOf(table.key.map((key) => table.columns.find(({ name }) => name === key))),
    monitors: Object.fromEntries(monitors.map((rules) => [rules.name, ofMonitor(rules)])),
  };
}

export function addSnapshot(topic: Topic, lane: Lane, head: SnapshotHead, state: Buffer): void {
  const pageBytes = Math.min(PAGE_BYTES, Math.floor(topic.maxRecordBytes / 2));
  const pages = Math.ceil(state.length / pageBytes);
  for (let page = 0; page < pages; page++) {
    const key = Buffer.from(JSON.stringify({ version: FORMAT_VERSION, page, pages, ...head }));
    if (lane.add(spanOf(key), spanOf(state.subarray(page * pageBytes, (page + 1) * pageBytes))))
      continue;
    throw new LakeweirError(`${topic.name} takes too little. Raise its max.message.bytes.`);
  }
}

/** One partition's snapshots, as they stood when it was opened. */
export class SnapshotShelf {
  readonly #log: EventLog;
  readonly #topic: Topic;
  readonly #range: PartitionRange;

  private constructor(log: EventLog, topic: Topic, range: PartitionRange) {
    this.#log = log;
    this.#topic = topic;
    this.#range = range;
  }

  /** By partition. */
  static async allIn(log: EventLog, topic: Topic | undefined): Promise<SnapshotShelf[]> {
    if (!topic) return [];
    return (await wholeTopic(log, topic)).map((range) => new SnapshotShelf(log, topic, range));
  }

  /** The last snapshot at or before an offset of the writes. */
  async latest(upTo = Number.POSITIVE_INFINITY): Promise<Snapshot | undefined> {
    const { before } = await this.#search(({ offset }) => offset <= upTo);
    return before && this.#isWhole(before) ? before : undefined;
  }

  /** The first snapshot at or after an offset of the writes. */
  async earliest(from: number): Promise<Snapshot | undefined> {
    return (await this.#search((each) => each.offset < from || !this.#isWhole(each))).after;
  }

  async read({ start, end, offset, sizeBytes }: Snapshot): Promise<Buffer> {
    const { partition } = this.#range;
    const pages: Buffer[] = [];
    for await (const records of readRange(this.#log, this.#topic, { partition, start, end })) {
      while (records.next()) if (!records.fault) pages.push(records.value()!);
    }
    const state = Buffer.concat(pages);
    if (state.length === sizeBytes) return state;
    throw new LakeweirError(
      `Retention has just removed the snapshot of offset ${offset} from ${this.#topic.name} partition ${partition}. Try again.`,
    );
  }

  #isWhole({ start }: Snapshot): boolean {
    return start >= this.#range.start;
  }

  #search(isBefore: (snapshot: Snapshot) => boolean): Promise<Boundary<Snapshot>> {
    const read = (record: RecordCursor): Snapshot => {
      const key = String(record.key());
      if (!key.startsWith('{"version":')) {
        throw new LakeweirError(
          `${this.#topic.name} holds a record that is no snapshot. Only workers may write there. Delete the topic, and they make it anew.`,
        );
      }
      const { version, page, pages, ...head } = JSON.parse(key);
      if (version !== FORMAT_VERSION) throw newerFormat(this.#topic.name);
      const start = record.offset - page;
      return { ...head, position: record.offset, start, end: start + pages };
    };
    return searchPartition(this.#log, this.#topic, this.#range, read, isBefore);
  }
}
