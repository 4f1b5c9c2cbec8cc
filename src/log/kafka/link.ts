import { connect, type Socket } from 'node:net';
import kafkajs, { type SASLOptions } from 'kafkajs';
import { tune } from './connection-tuning.js';
import { namingDenials } from './denials.js';
import { BrokerError } from './kafka-errors.js';
import type { Broker, Cluster } from './kafkajs-internals.js';
import { type Login, noteLoginWorks, secured } from './login.js';

export interface ConnectionOptions extends Login {
  readonly brokers: readonly string[];
  readonly clientId: string;
  /** Opens a socket to a broker. Tests put faults in here. */
  readonly dial?: ((host: string, port: number) => Socket) | undefined;
}

export const GROUP = 0;
export const TRANSACTION = 1;

const CONNECT_TIMEOUT_MS = 3000;
const LEADER_NOT_AVAILABLE = 5;

/**
 * kafkajs's connections to a cluster, and what they have learnt about it.
 * A link is never repaired: after a fault it is closed, and a new one learns everything afresh.
 */
export class Link {
  readonly seed: string;
  readonly cluster: Cluster;
  readonly connected: Promise<void>;
  /** A broker has answered on it. */
  isConnected = false;
  readonly #sockets = new Set<Socket>();
  readonly #topics = new Set<string>();
  readonly #coordinators = new Map<string, number>();
  #closed = false;

  constructor(options: ConnectionOptions, seed: string) {
    const { clientId, sasl, dial = (host, port) => connect(port, host) } = options;
    this.seed = seed;
    const kafka = new kafkajs.Kafka({
      brokers: [seed],
      clientId,
      sasl: sasl && ({ ...sasl, password: sasl.password.reveal() } as SASLOptions),
      connectionTimeout: CONNECT_TIMEOUT_MS,
      // It would poll ten times a second on every connection. Session sets the limits instead.
      enforceRequestTimeout: false,
      retry: { retries: 0 },
      logLevel: kafkajs.logLevel.NOTHING,
      socketFactory: ({ host, port, onConnect }) => {
        if (this.#closed) throw new Error('the connection was closed');
        const plain = dial(host, port).setNoDelay(true).setKeepAlive(true, 60_000);
        const socket = secured(plain, host, options, onConnect);
        this.#sockets.add(socket);
        return socket.once('close', () => this.#sockets.delete(socket));
      },
    });
    // An assigner is the one public way to be handed the cluster. The consumer is never run.
    let cluster: unknown;
    const assigner = (given: { cluster: unknown }): never => {
      cluster = given.cluster;
      return undefined as never;
    };
    kafka.consumer({
      groupId: clientId,
      allowAutoTopicCreation: false,
      partitionAssigners: [assigner],
    });
    this.cluster = cluster as Cluster;

    const builder = this.cluster.connectionPoolBuilder;
    const { build } = builder;
    builder.build = async (destination) => {
      const pool = await build(destination);
      tune(pool);
      return pool;
    };
    const { brokerPool } = this.cluster;
    const { createBroker } = brokerPool;
    brokerPool.createBroker = (settings) => namingDenials(createBroker(settings));
    this.connected = this.cluster.connect().then(() => {
      this.isConnected = true;
      noteLoginWorks(options);
    });
  }

  /** For requests that any broker answers. */
  get anyBroker(): Broker {
    return this.cluster.brokerPool.seedBroker;
  }

  async leader(topic: string, partition: number): Promise<Broker> {
    await this.#learn(topic);
    const partitions = this.cluster.findTopicPartitionMetadata(topic);
    const nodeId = partitions.find(({ partitionId }) => partitionId === partition)?.leader ?? -1;
    if (nodeId < 0) throw new BrokerError(LEADER_NOT_AVAILABLE, topic);
    return this.cluster.findBroker({ nodeId });
  }

  /** Things grouped by the leader of their partition. */
  async byLeader<Thing extends { topic: string; partition: number }>(
    things: Iterable<Thing>,
  ): Promise<Map<Broker, Thing[]>> {
    const groups = new Map<Broker, Thing[]>();
    for (const thing of things) {
      const leader = await this.leader(thing.topic, thing.partition);
      if (!groups.has(leader)) groups.set(leader, []);
      groups.get(leader)!.push(thing);
    }
    return groups;
  }

  /** Brokers are learnt by asking about a topic, since asking about none means all. */
  async coordinator(
    kind: typeof GROUP | typeof TRANSACTION,
    id: string,
    someTopic: string,
  ): Promise<Broker> {
    await this.#learn(someTopic);
    let nodeId = this.#coordinators.get(`${kind} ${id}`);
    if (nodeId === undefined) {
      const found = await this.anyBroker.findGroupCoordinator({
        groupId: id,
        coordinatorType: kind,
      });
      nodeId = found.coordinator.nodeId;
      this.#coordinators.set(`${kind} ${id}`, nodeId);
    }
    return this.cluster.findBroker({ nodeId });
  }

  /** Requests under way reject at once. kafkajs's own `disconnect` would wait for them. */
  close(): void {
    this.#closed = true;
    for (const socket of this.#sockets) socket.destroy(new Error('the connection was closed'));
  }

  async #learn(topic: string): Promise<void> {
    if (this.#topics.has(topic)) return;
    await this.cluster.addTargetTopic(topic);
    this.#topics.add(topic);
  }
}
