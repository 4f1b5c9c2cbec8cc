import { lastValueFrom } from 'rxjs';
import { messageOf, OutageError } from '../../src/diagnostics/errors.js';
import { createLogger } from '../../src/diagnostics/logger.js';
import { Topics } from '../../src/events/topics.js';
import type { Parcel, Topic } from '../../src/log/event-log.js';
import { KafkaLog, type KafkaOptions } from '../../src/log/kafka/kafka-log.js';
import { Producer } from '../../src/log/kafka/producer.js';
import { Outbox, spanOf } from '../../src/log/outbox.js';
import { monitorsOn } from '../../src/monitor/monitor-rules.js';
import { TablePipeline } from '../../src/monitor/table-pipeline.js';
import { Relay } from '../../src/relay/relay.js';
import { parseTopology } from '../../src/topology/load-topology.js';
import { type Caller, Connection, type Network } from './network.js';
import { Life, type World } from './world.js';

export const LIFETIME_MS = 1500;
const ROUNDS = 8;
const KEYS_A_ROUND = 4;
const ROUNDS_APART = 2;
const FOR_EVER_MS = 3_600_000;

const logger = createLogger('silent');
const topology = parseTopology(
  `
  name: sim
  partitions: 2
  tables: {t: {key: [k], columns: {k: string, a: int, b: int}, lifetime: ${LIFETIME_MS}ms}}
  monitors: {m: {table: t, watch: [a, b]}}`,
  'the simulated topology',
);
const table = topology.tables.get('t')!;

export interface Sending {
  readonly values: readonly string[];
  outcome: 'stored' | 'aborted' | 'whole or not at all';
}

/** Workers that run a monitor and a relay, and a client that gives them work. */
export class Deployment {
  readonly sendings: Sending[] = [];
  /** Work that was committed outside the log. Every worker relays it. */
  readonly journal: string[] = [];
  /** Errors that would have ended a process. */
  readonly failures: string[] = [];
  isSending = true;
  readonly #network: Network;
  readonly #world: World;
  readonly #stops = new Set<AbortController>();

  constructor(network: Network) {
    this.#network = network;
    this.#world = network.cluster.world;
  }

  /** Whenever the worker ends, another takes its place. */
  startWorker(): void {
    const life = new Life(this.#world);
    const stop = new AbortController();
    const crash = (): void => {
      if (life.isDead) return;
      life.isDead = true;
      this.#stops.delete(stop);
      this.#world.after(this.#world.chance.below(500), () => this.startWorker());
    };
    this.#stops.add(stop);
    this.#work(this.#optionsOf({ life, crash }), stop.signal)
      .catch((error) => this.#report(error))
      .finally(crash);
  }

  /** As SIGTERM does. */
  stopWorker(): void {
    this.#world.chance.pick([...this.#stops])?.abort();
  }

  async startClient(): Promise<void> {
    const options = this.#optionsOf({ life: new Life(this.#world) });
    const topics = topicsOf(options);
    const { chance } = this.#world;
    const writes = await this.#patiently(() => topics.ensure('writes.t'));
    const appender = topics.log.openAppender();
    for (let round = 0; round < ROUNDS + ROUNDS_APART; round++) {
      await options.clock.sleep(chance.below(chance.pick([30, 400])));
      this.journal.push(`entry ${round}`);
      if (chance.happens(0.2)) await this.#abortSome(options, writes, round);
      const sending: Sending = { values: valuesOf(round), outcome: 'stored' };
      this.sendings.push(sending);
      const parcels = this.#parcelsOf(writes, sending);
      if (chance.happens(0.7)) await appender.append(parcels, FOR_EVER_MS);
      else {
        await topics.log.publish(parcels).catch((error) => {
          this.#report(error);
          sending.outcome = 'whole or not at all';
        });
      }
    }
    this.isSending = false;
  }

  async #abortSome(options: KafkaOptions, writes: Topic, round: number): Promise<void> {
    const sending: Sending = { values: [`{"k":"k${round}","a":-1,"b":-1}`], outcome: 'aborted' };
    this.sendings.push(sending);
    const spec = { transactionalId: `aborter${round}`, timeoutMs: 5000, someTopic: writes.name };
    try {
      const producer = await Producer.open(options, spec);
      await producer.send(this.#parcelsOf(writes, sending));
      await producer.end('abort');
    } catch (error) {
      this.#report(error);
    }
  }

  #parcelsOf(topic: Topic, { values }: Sending): Parcel[] {
    const outbox = new Outbox();
    for (const value of values) {
      const partition = this.#world.chance.below(topic.partitions);
      outbox.lane(topic, partition).add(null, spanOf(Buffer.from(value)));
    }
    return outbox.take();
  }

  async #work(options: KafkaOptions, stop: AbortSignal): Promise<void> {
    const topics = topicsOf(options);
    const { clock } = options;
    const times = { commitIntervalMs: 100, snapshotIntervalMs: 2000 };
    const settings = { log: topics.log, clock, logger, ...times };
    const monitors = monitorsOn(topology, table);
    const pipeline = await TablePipeline.create(topics, table, monitors, settings, []);
    const audit = await topics.ensure('audit');
    const relay = new Relay(topics, {
      name: 'journal',
      readAfter: async (cursor = '0', outbox) => {
        const entry = this.journal[Number(cursor)];
        if (entry === undefined) return undefined;
        outbox.lane(audit, 0).add(null, spanOf(Buffer.from(entry)));
        return String(Number(cursor) + 1);
      },
    });
    const relaying = async (): Promise<void> => {
      for (let relayed = 0; !stop.aborted; await clock.sleep(500, stop)) {
        if (relayed === this.journal.length) continue;
        relayed = this.journal.length;
        await this.#patiently(() => relay.flush());
      }
    };
    await Promise.all([lastValueFrom(pipeline.run(stop), { defaultValue: null }), relaying()]);
  }

  async #patiently<Result>(work: () => Promise<Result>): Promise<Result> {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof OutageError)) throw error;
      }
    }
  }

  #report(error: unknown): void {
    if (!(error instanceof OutageError)) this.failures.push(messageOf(error));
  }

  #optionsOf(caller: Caller): KafkaOptions {
    return {
      ...{ brokers: ['0', '1', '2'], clientId: topology.name, sessionTimeoutMs: 1500, logger },
      clock: caller.life,
      dial: () => new Connection(this.#network, caller).asSocket(),
    };
  }
}

const topicsOf = (options: KafkaOptions): Topics =>
  new Topics({
    prefix: topology.name,
    log: new KafkaLog(options),
    zone: topology.timezone,
    partitions: topology.partitions,
    retentionMs: topology.logRetention,
  });

/** First writes, the second writes of most earlier keys, and a bad one. */
function valuesOf(round: number): string[] {
  const keysOf = (number: number): number[] =>
    Array.from(
      { length: number >= 0 && number < ROUNDS ? KEYS_A_ROUND : 0 },
      (_, index) => number * KEYS_A_ROUND + index,
    );
  const seconds = keysOf(round - ROUNDS_APART).filter((key) => key % 5 !== 0);
  return [
    ...keysOf(round).map((key) => JSON.stringify({ k: `k${key}`, a: key })),
    ...seconds.map((key) => JSON.stringify({ k: `k${key}`, b: key })),
    `{"bad":${round}}`,
  ];
}
