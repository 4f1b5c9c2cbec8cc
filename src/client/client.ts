import { randomUUID } from 'node:crypto';
import { UsageError } from '../diagnostics/errors.js';
import { quoted } from '../diagnostics/wording.js';
import { landEvent } from '../events/land-events.js';
import { type Command, commandEvent, type Operation } from '../events/populate-events.js';
import { expiredShape, tupleShape } from '../events/table-shapes.js';
import { formatInstant, parseInstant } from '../time/iso-time.js';
import { MODES } from '../topology/entity-schema.js';
import { lookUp } from '../topology/look-up.js';
import type { Topology } from '../topology/topology-schema.js';
import type {
  AnnounceOptions,
  ClearOptions,
  ConsumeOptions,
  Lakeweir,
  PopulateOptions,
  RecordStream,
  RequestOptions,
  RunOptions,
  Writer,
} from './api.js';
import type { Connection } from './connection.js';
import { EVENT_KINDS, type Events, type RunEvent } from './event-kinds.js';
import type { Feed } from './feed.js';
import { GroupMember } from './group-member.js';
import { GroupStream } from './group-stream.js';
import { Outlets } from './outlets.js';
import { RunRequest } from './run-request.js';
import { closedError } from './sender.js';

export interface ClientOptions extends Connection {
  readonly topology: Topology;
  readonly writeTimeoutMs: number;
  /** Handed in, since the worker lies in a later layer. */
  runWorker(options: { stop: AbortSignal; drain?: boolean | undefined }): Promise<void>;
}

const GROUP_NAME = /^[A-Za-z0-9][\w-]{0,99}$/;
const REQUEST_ID = /^\P{Cc}{1,200}$/u;
const FILE_NAME = /^(?!\.\.?$)[^/\\\0]{1,255}$/;

function checkChoice(what: string, given: string | undefined, valid: readonly string[]): void {
  if (given === undefined || valid.includes(given)) return;
  throw new UsageError(`${what} is ${valid.join(' or ')}, not ${quoted(String(given))}.`);
}

/** The streams hold whatever the caller's types say, so here their items are `never`. */
export class Client implements Lakeweir {
  readonly #options: ClientOptions;
  readonly #topology: Topology;
  readonly #outlets: Outlets;
  readonly #members = new Set<GroupMember>();
  readonly #calls = new Set<Promise<unknown>>();
  readonly #closing = new AbortController();
  #closed: Promise<void> | undefined;

  constructor(options: ClientOptions) {
    this.#options = options;
    this.#topology = options.topology;
    this.#outlets = new Outlets(options, options.writeTimeoutMs);
  }

  async writer(table: string): Promise<Writer<object>> {
    this.#checkOpen();
    return this.#outlets.writer(lookUp(this.#topology.tables, 'table', table));
  }

  tuples(monitor: string, options: ConsumeOptions): RecordStream<never> {
    return this.#results('tuples', monitor, options);
  }

  expired(monitor: string, options: ConsumeOptions): RecordStream<never> {
    return this.#results('expired', monitor, options);
  }

  events(kind: keyof Events, options: ConsumeOptions): RecordStream<never> {
    checkChoice('A kind of event', String(kind), Object.keys(EVENT_KINDS));
    const { topic, fields, kinds } = EVENT_KINDS[kind];
    return this.#stream({ name: kind, topic, fields, kinds, long: Number }, options);
  }

  async announce(
    entity: string,
    file: string,
    { asOf, mode }: AnnounceOptions = {},
  ): Promise<void> {
    this.#checkOpen();
    lookUp(this.#topology.entities, 'entity', entity);
    checkChoice('The option mode', mode, MODES);
    if (!FILE_NAME.test(file)) {
      throw new UsageError(
        `${quoted(file)} is not a file's name. Put the file in the Land folder of ${entity}, and give its name without a folder.`,
      );
    }
    const event = { _id: randomUUID(), entity, file, asOf: asOf ?? null, mode: mode ?? null };
    await this.#outlets.send(landEvent, event, entity);
  }

  async populate(localTable: string, options: PopulateOptions = {}): Promise<RunEvent> {
    return this.#request(
      'populate',
      { localTable, upTo: options.upTo ?? null, after: null },
      options,
    );
  }

  async clear(localTable: string, options: ClearOptions): Promise<RunEvent> {
    const given = options?.after;
    const after = formatInstant(
      parseInstant(String(given instanceof Date ? given.toJSON() : given)),
    );
    return this.#request('clear', { localTable, upTo: null, after }, options);
  }

  async run({ signal, drain }: RunOptions = {}): Promise<void> {
    this.#checkOpen();
    const stop = AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]);
    await this.#track(this.#options.runWorker({ stop, drain }));
  }

  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    this.#closing.abort();
    const flushed = this.#outlets.close();
    const left = [...this.#members].map((member) => member.close());
    await Promise.allSettled([flushed, ...left, ...this.#calls]);
    await this.#options.topics.log.close();
    await flushed;
  }

  #checkOpen(): void {
    if (this.#closing.signal.aborted) throw closedError();
  }

  /** `close` waits for it. */
  #track<Result>(call: Promise<Result>): Promise<Result> {
    this.#calls.add(call);
    return call.finally(() => this.#calls.delete(call));
  }

  #request(
    operation: Operation,
    terms: Omit<Command, '_id' | 'operation'>,
    options: RequestOptions,
  ): Promise<RunEvent> {
    this.#checkOpen();
    lookUp(this.#topology.localTables, 'local table', terms.localTable);
    const command = { _id: options.requestId ?? randomUUID(), operation, ...terms };
    if (!REQUEST_ID.test(command._id)) {
      throw new UsageError('A requestId is 1 to 200 printable characters.');
    }
    const send = (): Promise<void> => {
      this.#checkOpen();
      return this.#outlets.send(commandEvent, command, terms.localTable);
    };
    const request = new RunRequest(this.#options, command, options);
    return this.#track(request.result(send, this.#closing.signal));
  }

  #results(
    kind: 'tuples' | 'expired',
    monitor: string,
    options: ConsumeOptions,
  ): RecordStream<never> {
    const { tables, monitors } = this.#topology;
    const table = tables.get(lookUp(monitors, 'monitor', monitor).table)!;
    const { fields } = (kind === 'tuples' ? tupleShape : expiredShape)(monitor, table);
    const topic = `${kind}.${monitor}`;
    return this.#stream({ name: topic, topic, fields, long: BigInt }, options);
  }

  #stream(feed: Feed, options: ConsumeOptions): RecordStream<never> {
    if (!GROUP_NAME.test(options?.group ?? '')) {
      throw new UsageError(
        `To read ${feed.name}, name a group with up to 100 letters, digits, _ and -, like { group: 'billing' }.`,
      );
    }
    checkChoice('The option from', options.from, ['start', 'end']);
    return new GroupStream(this.#options, feed, options, () => this.#join(feed, options));
  }

  #join(feed: Feed, options: ConsumeOptions): GroupMember {
    this.#checkOpen();
    // A retry subscribes again at once, and must find the offsets that its forerunner is saving.
    const leaving = Promise.all([...this.#members].map((member) => member.closed));
    const member = new GroupMember(this.#options, feed, options, leaving);
    this.#members.add(member);
    member.closing.addEventListener('abort', () =>
      queueMicrotask(() => void member.close().then(() => this.#members.delete(member))),
    );
    return member;
  }
}
