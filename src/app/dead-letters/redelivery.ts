import { WriteEncoder } from '../../client/write-encoder.js';
import { Row } from '../../columns/row.js';
import { BadDataError } from '../../diagnostics/errors.js';
import type { DeadLetter } from '../../events/dead-letter.js';
import { FIXED_EVENTS } from '../../events/fixed-events.js';
import { homeOf } from '../../events/key-text.js';
import { writeShape } from '../../events/table-shapes.js';
import type { Topics } from '../../events/topics.js';
import { checkWriteSize, markHeader } from '../../events/write-marks.js';
import type { Topic } from '../../log/event-log.js';
import { Outbox, spanOf } from '../../log/outbox.js';
import { RecordCursor } from '../../log/record-cursor.js';
import { peek } from '../../log/search-partition.js';
import { SourceMapper } from '../../monitor/sources/source-mapper.js';
import type { Table } from '../../topology/monitor-schema.js';
import { topicSourcesOf } from '../../topology/source-schema.js';
import type { Topology } from '../../topology/topology-schema.js';

/** A dead letter's record. */
interface Input {
  readonly key: Buffer | null;
  readonly value: Buffer;
  readonly timeMs: number;
}

/** Adds what should have come of a record, or rejects with a BadDataError and adds nothing. */
type Route = (input: Input, letter: DeadLetter, outbox: Outbox) => Promise<void>;

/** Topics of events that outside producers may publish. */
const INPUT_EVENT_TOPICS = ['land', 'commands'];

function cursorOn({ key, value, timeMs }: Input, topic: Topic): RecordCursor {
  const outbox = new Outbox();
  if (!outbox.lane(topic, 0).add(key && spanOf(key), spanOf(value)))
    throw new BadDataError(`the record is more than ${topic.name} takes`);
  const segments = [
    { records: outbox.take()[0]!.records, baseOffset: 0, timeMs, appendTime: true },
  ];
  const record = new RecordCursor({ segments, offset: 0, nextOffset: 1, caughtUp: true });
  record.next();
  return record;
}

/** Checks dead letters against today's topology, and sends each where it should have gone. */
export class Redelivery {
  readonly #topics: Topics;
  readonly #topology: Topology;
  readonly #routes = new Map<string, Route>();

  constructor(topics: Topics, topology: Topology) {
    this.#topics = topics;
    this.#topology = topology;
  }

  /** Rejects with a BadDataError, and adds nothing, when the letter still can't be used. */
  async add(outbox: Outbox, letter: DeadLetter, corrected: Buffer | undefined): Promise<void> {
    if (letter.entity !== null)
      throw new BadDataError(
        "it is an entity's row; put the corrected row in a new file and ingest that",
      );
    if (letter.topic === null) throw new BadDataError('it is a row that Lakeweir made, not input');
    const table = this.#fedTable(letter);
    const name = `${letter.topic} ${table?.name}`;
    if (!this.#routes.has(name)) this.#routes.set(name, await this.#routeOf(letter.topic, table));
    const needsTime = table !== undefined && this.#mapsTime(table);
    await this.#routes.get(name)!(
      await this.#inputOf(letter, corrected, needsTime),
      letter,
      outbox,
    );
  }

  /** For a source's record, the table that could not use it. Others may have. */
  #fedTable({ _id, topic }: DeadLetter): Table | undefined {
    return [...this.#topology.tables.values()].find(
      (table) =>
        _id.endsWith(`-${table.name}`) &&
        topicSourcesOf(table).some((source) => source.topic === topic),
    );
  }

  #mapsTime(table: Table): boolean {
    return table.sources.some(({ map }) => map.some(({ field }) => field === '$time'));
  }

  async #inputOf(
    letter: DeadLetter,
    corrected: Buffer | undefined,
    needsTime: boolean,
  ): Promise<Input> {
    const bytesOf = (text: string | null): Buffer | null =>
      text === null ? null : Buffer.from(text, letter.encoding as BufferEncoding);
    const kept = { key: bytesOf(letter.key), value: bytesOf(letter.value), timeMs: 0 };
    const { key, value, timeMs } =
      needsTime || (letter.truncated && !corrected) ? await this.#original(letter) : kept;
    const used = corrected ?? value;
    if (!used) throw new BadDataError(`it has no value: ${letter.reason}`);
    return { key, value: used, timeMs };
  }

  async #original(letter: DeadLetter): Promise<Omit<Input, 'value'> & { value: Buffer | null }> {
    const { log } = this.#topics;
    const topic = await log.findTopic(letter.topic!);
    const range = { partition: letter.partition!, start: letter.offset!, end: letter.offset! + 1 };
    const original =
      topic &&
      (await peek(log, topic, range, (record) => ({
        key: record.key(),
        value: record.value(),
        timeMs: record.timeMs,
      })));
    if (original) return original;
    throw new BadDataError(`the whole record is needed, and ${letter.topic} no longer has it`);
  }

  async #routeOf(topic: string, fedTable: Table | undefined): Promise<Route> {
    if (fedTable) return this.#sourceRoute(topic, fedTable);
    const is = (name: string): boolean => topic === this.#topics.qualified(name);
    const table = [...this.#topology.tables.values()].find(({ name }) => is(`writes.${name}`));
    if (table) return this.#writeRoute(table);
    const events = INPUT_EVENT_TOPICS.find(is);
    if (events) return this.#eventRoute(events);
    throw new BadDataError(`the topology takes no input from ${topic}`);
  }

  async #writeRoute(table: Table): Promise<Route> {
    const encoder = await WriteEncoder.create(this.#topics, table);
    const decoder = this.#topics.decoder(writeShape(table).fields);
    const write = new Row(table.columns.length);
    return async ({ value }, _, outbox) => {
      checkWriteSize(value.length);
      while (!decoder.decode(value, 0, value.length, write)) await decoder.fetchSchema();
      encoder.add(outbox, write);
    };
  }

  /** The source's topic is not ours to write to, so its records go to the table's writes. */
  async #sourceRoute(name: string, table: Table): Promise<Route> {
    const encoder = await WriteEncoder.create(this.#topics, table);
    const writes = await this.#topics.ensure(`writes.${table.name}`);
    const mappers = topicSourcesOf(table)
      .filter(({ topic }) => topic === name)
      .map((source) => new SourceMapper(this.#topics, table, source));
    return async (input, { partition, offset }, outbox) => {
      const record = cursorOn(input, writes);
      for (const mapper of mappers) while (!mapper.map(record)) await mapper.schemas.fetchMissing();
      for (const { write } of mappers) encoder.check(write);
      const header = markHeader({
        kind: 'sourced',
        topic: Buffer.from(name),
        partition: partition!,
        offset: offset!,
      });
      for (const { write } of mappers) encoder.add(outbox, write, header);
    };
  }

  async #eventRoute(name: string): Promise<Route> {
    const topic = await this.#topics.ensure(name);
    const reader = this.#topics.eventReader(FIXED_EVENTS.find((type) => type.topic === name)!);
    return async (input, _, outbox) => {
      await reader.read(cursorOn(input, topic));
      const key = input.key && spanOf(input.key);
      outbox.lane(topic, homeOf(key, topic.partitions)).add(key, spanOf(input.value));
    };
  }
}
