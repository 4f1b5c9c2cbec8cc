import { FencedError, type Parcel, type Position } from '../event-log.js';
import { errorType } from './kafka-errors.js';
import type { Broker, ProducerIdentity } from './kafkajs-internals.js';
import { GROUP, TRANSACTION } from './link.js';
import { byTopic } from './produce-request.js';
import { placeOf, Sequencer } from './sequencer.js';
import { Session, type SessionOptions } from './session.js';

export interface ProducerSpec {
  readonly transactionalId: string;
  readonly timeoutMs: number;
  /** Any topic that exists. */
  readonly someTopic: string;
}

/** A transactional producer. Calls must not overlap, and after any rejection only `abort` and `close` are safe. */
export class Producer {
  readonly spec: ProducerSpec;
  /**
   * An EndTxn went unanswered, and may yet arrive in the middle of a later transaction and end it.
   * Only a new epoch is safe from that.
   */
  isSpent = false;

  readonly #session: Session;
  readonly #identity: ProducerIdentity;
  readonly #sequencer: Sequencer;
  readonly #inTransaction = new Set<string>();

  private constructor(
    session: Session,
    options: SessionOptions,
    spec: ProducerSpec,
    identity: ProducerIdentity,
  ) {
    this.#session = session;
    this.#sequencer = new Sequencer(identity, options.clock);
    this.spec = spec;
    this.#identity = identity;
  }

  /** Fences every earlier producer of the id. Once it resolves, their last transaction has ended. */
  static async open(options: SessionOptions, spec: ProducerSpec): Promise<Producer> {
    const { transactionalId, timeoutMs, someTopic } = spec;
    const session = new Session(options);
    try {
      const { producerId, producerEpoch } = await session.ask(async (link) => {
        const coordinator = await link.coordinator(TRANSACTION, transactionalId, someTopic);
        return coordinator.initProducerId({ transactionalId, transactionTimeout: timeoutMs });
      });
      return new Producer(session, options, spec, { transactionalId, producerId, producerEpoch });
    } catch (error) {
      session.close();
      throw error;
    }
  }

  async send(parcels: readonly Parcel[]): Promise<void> {
    if (this.isSpent) throw new FencedError('A commit had to be sent twice.');
    const fresh = [...new Map(parcels.map((each) => [placeOf(each), each])).values()].filter(
      (parcel) => !this.#inTransaction.has(placeOf(parcel)),
    );
    if (fresh.length > 0) {
      const topics = byTopic(fresh).map(([topic, own]) => ({
        topic,
        partitions: own.map(({ partition }) => partition),
      }));
      await this.#askCoordinator((broker) =>
        broker.addPartitionsToTxn({ ...this.#identity, topics }),
      );
      for (const parcel of fresh) this.#inTransaction.add(placeOf(parcel));
    }
    await this.#sequencer.send(parcels, this.#session);
  }

  async sendPositions(groupId: string, positions: readonly Position[]): Promise<void> {
    if (positions.length === 0) return;
    await this.#askCoordinator((broker) => broker.addOffsetsToTxn({ ...this.#identity, groupId }));
    const topics = byTopic(positions).map(([topic, own]) => ({
      topic,
      partitions: own.map(({ partition, offset }) => ({ partition, offset: String(offset) })),
    }));
    await this.#session.ask(async (link) => {
      const coordinator = await link.coordinator(GROUP, groupId, this.spec.someTopic);
      await coordinator.txnOffsetCommit({ ...this.#identity, groupId, topics });
    });
  }

  async end(outcome: 'commit' | 'abort'): Promise<void> {
    if (this.#inTransaction.size === 0) return;
    let unanswered = 0;
    await this.#askCoordinator(async (broker) => {
      unanswered++;
      await broker
        .endTxn({ ...this.#identity, transactionResult: outcome === 'commit' })
        .catch((error) => {
          if (errorType(error) === 'CONCURRENT_TRANSACTIONS') unanswered--;
          throw error;
        });
    });
    this.isSpent = unanswered > 1;
    this.#inTransaction.clear();
  }

  close(): void {
    this.#session.close();
  }

  #askCoordinator(request: (coordinator: Broker) => Promise<unknown>): Promise<unknown> {
    const { transactionalId, someTopic } = this.spec;
    return this.#session.ask(async (link) =>
      request(await link.coordinator(TRANSACTION, transactionalId, someTopic)),
    );
  }
}
