import { NO_BYTES } from '../bytes/byte-reader.js';
import { schemaIdOf } from '../events/row-decoder.js';
import type { Topics } from '../events/topics.js';
import type { Topic } from '../log/event-log.js';
import { type PartitionRange, readUnbroken } from '../log/read-topic.js';
import { RecordCursor, type Segment } from '../log/record-cursor.js';
import { type Frame, recordingBytes } from '../log/recording-file.js';
import { jobNameOf, monitorsOn } from '../monitor/monitor-rules.js';
import { parseTime } from '../monitor/replay/bound.js';
import { lastRowBefore } from '../monitor/replay/live-rows.js';
import { SnapshotShelf, snapshotTopicOf } from '../monitor/replay/snapshots.js';
import { relayJobOf } from '../relay/relay.js';
import type { Table } from '../topology/monitor-schema.js';
import { RESUBMISSIONS } from './dead-letters/resubmitted.js';
import { shortTopicName, topicNamesOf } from './read-topic.js';
import { saveFile } from './save-file.js';
import type { Workspace } from './workspace.js';

export interface RecordRequest {
  /** All of the topology's by default. A table's writes bring its snapshots and state with them. */
  readonly topics?: readonly string[] | undefined;
  /** A time, or a time ago. Writes go back to the snapshot before it, so that a replay can start there. */
  readonly from?: string | undefined;
}

export interface RecordedTopic {
  readonly topic: string;
  readonly partitions: number;
  records: number;
}

const STATE_PAGE_BYTES = 4 * 2 ** 20;

/** Turns a log into frames. */
class Recorder {
  readonly recorded: RecordedTopic[] = [];
  readonly #workspace: Workspace;
  readonly #topics: Topics;
  readonly #fromMs: number | undefined;
  readonly #schemaIds = new Set<number>();
  /** By topic and partition, where to start for a replay from `#fromMs`. */
  readonly #starts = new Map<string, (number | undefined)[]>();

  constructor(workspace: Workspace, topics: Topics, fromMs: number | undefined) {
    this.#workspace = workspace;
    this.#topics = topics;
    this.#fromMs = fromMs;
  }

  async *frames(names: readonly string[]): AsyncGenerator<Frame> {
    const { topology, clock } = this.#workspace;
    const recordedAt = new Date(clock.now()).toISOString();
    yield { entry: { kind: 'about', topology: topology.name, recordedAt } };
    const tables = [...topology.tables.values()].filter(({ name }) =>
      names.includes(`writes.${name}`),
    );
    // State first and writes last, so that each holds all that the ones before refer to.
    for (const table of tables) {
      const writes = await this.#topics.find(`writes.${table.name}`);
      if (!writes) continue;
      yield* this.#job(jobNameOf(table), writes.partitions, `writes.${table.name}`);
      await this.#findStarts(table, writes);
    }
    if (names.includes('dead-letters')) yield* this.#job(relayJobOf(RESUBMISSIONS), 1);
    const writes = tables.map(({ name }) => `writes.${name}`);
    const others = names.filter((name) => !writes.includes(name));
    for (const name of [...others, ...tables.map(snapshotTopicOf), ...writes])
      yield* this.#topic(name, writes.includes(name));

    const { registry } = this.#topics;
    for (const id of this.#schemaIds) {
      if (typeof (await registry!.find(id)) === 'string') continue;
      yield { entry: { kind: 'schema', id, texts: await registry!.texts(id) } };
    }
  }

  async *#job(job: string, partitions: number, input?: string): AsyncGenerator<Frame> {
    const name = this.#topics.qualified(job);
    for (let partition = 0; partition < partitions; partition++) {
      const { offset, state } = await this.#topics.log.inspect({ name, partitions }, partition);
      if (offset === undefined) continue;
      yield { entry: { kind: 'task', job, partition, offset, input } };
      for (let at = 0; at < state.length; at += STATE_PAGE_BYTES)
        yield {
          entry: { kind: 'state', job, partition },
          bytes: [state.subarray(at, at + STATE_PAGE_BYTES)],
        };
    }
  }

  async #findStarts(table: Table, writes: Topic): Promise<void> {
    if (this.#fromMs === undefined) return;
    const topics = this.#topics;
    const { log } = topics;
    const shelves = await SnapshotShelf.allIn(log, await topics.find(snapshotTopicOf(table)));
    const offsets = await log.offsetsAt(writes, this.#fromMs);
    const snapshots = await Promise.all(
      offsets.map((offset, partition) => shelves[partition]?.latest(offset)),
    );
    const starts = snapshots.map((snapshot) => snapshot?.offset ?? 0);
    this.#starts.set(`writes.${table.name}`, starts);
    this.#starts.set(
      snapshotTopicOf(table),
      snapshots.map((snapshot) => snapshot?.start),
    );

    const monitors = monitorsOn(this.#workspace.topology, table);
    for (const name of monitors.flatMap(({ name }) => [`tuples.${name}`, `expired.${name}`])) {
      const topic = await topics.find(name);
      const bounds = topic?.partitions === writes.partitions ? await log.bounds(topic) : [];
      // One row from before the range shows a diff that none of the range's is missing.
      const earlier = bounds.map((each, partition) =>
        lastRowBefore(topics, topic!, { partition, ...each }, starts[partition]!),
      );
      this.#starts.set(name, await Promise.all(earlier));
    }
  }

  async *#topic(name: string, isInput: boolean): AsyncGenerator<Frame> {
    const { log } = this.#topics;
    const topic = await this.#topics.find(name);
    if (!topic) return;
    const starts =
      this.#starts.get(name) ??
      (this.#fromMs === undefined ? [] : await log.offsetsAt(topic, this.#fromMs));
    const partitions = (await log.bounds(topic)).map(({ start, stable }, partition) => ({
      start: Math.min(Math.max(start, starts[partition] ?? 0), stable),
      end: stable,
    }));
    const recorded = { topic: name, partitions: topic.partitions, records: 0 };
    this.recorded.push(recorded);
    yield { entry: { kind: 'topic', topic: name, isInput, partitions } };
    for (const [partition, range] of partitions.entries())
      yield* this.#partition(topic, { partition, ...range }, recorded);
  }

  async *#partition(
    topic: Topic,
    range: PartitionRange,
    recorded: RecordedTopic,
  ): AsyncGenerator<Frame> {
    const { partition } = range;
    const frameOf = (segments: readonly Segment[], end: number): Frame => ({
      entry: {
        kind: 'records',
        topic: recorded.topic,
        partition,
        segments: segments.map(({ baseOffset, timeMs, records }, index) => [
          baseOffset,
          segments[index + 1]?.baseOffset ?? end,
          timeMs,
          records.length,
        ]),
      },
      bytes: segments.map(({ records }) => records),
    });
    // A segment reaches to the next one, so each batch waits for the one after it.
    let held: readonly Segment[] = [];
    for await (const batch of readUnbroken(this.#topics.log, topic, range)) {
      recorded.records += this.#survey(new RecordCursor(batch, range.end));
      const segments = batch.segments.filter(
        ({ fault, baseOffset }) => !fault && baseOffset < range.end,
      );
      if (segments.length === 0) continue;
      if (held.length > 0) yield frameOf(held, segments[0]!.baseOffset);
      held = segments;
    }
    const nothing = { records: NO_BYTES, baseOffset: range.start, timeMs: 0, appendTime: true };
    if (range.start < range.end) yield frameOf(held.length > 0 ? held : [nothing], range.end);
  }

  /** Counts records, and notes the schemas that they need. */
  #survey(records: RecordCursor): number {
    let count = 0;
    for (; records.next(); count += records.fault ? 0 : 1) {
      const id = schemaIdOf(records.bytes, records.valueStart, records.valueEnd);
      if (id !== undefined && this.#topics.registry) this.#schemaIds.add(id);
    }
    return count;
  }
}

/** Saves topics, with their offsets, times and schemas, to a file that `loadRecording` reads. */
export async function recordLog(
  workspace: Workspace,
  path: string,
  { topics: given = [], from }: RecordRequest = {},
): Promise<RecordedTopic[]> {
  const { topology, clock } = workspace;
  const names =
    given.length > 0 ? given.map((each) => shortTopicName(topology, each)) : topicNamesOf(topology);
  const context = { option: '--from', zone: topology.timezone, nowMs: clock.now() };
  const fromMs = from === undefined ? undefined : parseTime(from, context);
  const recorder = new Recorder(workspace, await workspace.topics(), fromMs);
  await saveFile(path, recordingBytes(recorder.frames([...new Set(names)])));
  return recorder.recorded;
}
