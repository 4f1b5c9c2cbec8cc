import { FencedError, type Parcel, type Position } from '../event-log.js';
import { BrokerError, errorType } from './kafka-errors.js';
import type { Broker, ProducerIdentity } from './kafkajs-internals.js';
import { GROUP, type Link, TRANSACTION } from './link.js';
import { byTopic, produce, type StampedParcel } from './produce-request.js';
import { Session, type SessionOptions } from './session.js';

export interface ProducerSpec {
  readonly transactionalId: string;
  readonly timeoutMs: number;
  /** Any topic that exists. */
  readonly someTopic: string;
}

const DUPLICATE_SEQUENCE_NUMBER = 46;
const SEQUENCES = 2 ** 31;

const placeOf = ({ topic, partition }: { topic: string; partition: number }): string =>
  `${topic} ${partition}`;

/** A transactional producer. Calls must not overlap, and after any rejection only `abort` and `close` are safe. */
export class Producer {
  readonly spec: ProducerSpec;
  /**
   * An EndTxn went unanswered, and may yet arrive in the middle of a later transaction and end it.
   * Only a new epoch is safe from that.
   */
  isSpent = false;

  readonly #session: Session;
  readonly #options: SessionOptions;
  readonly #identity: ProducerIdentity;
  readonly #sequences = new Map<string, number>();
  readonly #inTransaction = new Set<string>();

  private constructor(
    session: Session,
    options: SessionOptions,
    spec: ProducerSpec,
    identity: ProducerIdentity,
  ) {
    this.#session = session;
    this.#options = options;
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
    for (const round of this.#inRounds(parcels))
      await this.#session.ask((link) => this.#sendRound(link, round));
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

  /**
   * A request takes one batch for each partition. Each parcel gets its sequence number here, once,
   * so that however often it is sent, and to whichever leader, the broker stores it once.
   */
  #inRounds(parcels: readonly Parcel[]): Map<string, StampedParcel>[] {
    const rounds: Map<string, StampedParcel>[] = [];
    const nextRounds = new Map<string, number>();
    const { producerId, producerEpoch } = this.#identity;
    const stamp = {
      producerId: BigInt(producerId),
      producerEpoch,
      timeMs: this.#options.clock.now(),
    };
    for (const parcel of parcels) {
      const place = placeOf(parcel);
      const sequence = this.#sequences.get(place) ?? 0;
      this.#sequences.set(place, (sequence + parcel.count) % SEQUENCES);
      const round = nextRounds.get(place) ?? 0;
      nextRounds.set(place, round + 1);
      rounds[round] ??= new Map();
      rounds[round].set(place, { ...parcel, ...stamp, sequence });
    }
    return rounds;
  }

  /** Removes from the round what was stored, so that a retry sends only the rest. */
  async #sendRound(link: Link, round: Map<string, StampedParcel>): Promise<void> {
    const sendTo = async ([broker, parcels]: [Broker, StampedParcel[]]): Promise<void> => {
      let refusal: BrokerError | undefined;
      for (const receipt of await produce(broker, this.#identity.transactionalId, parcels)) {
        const { errorCode, topic } = receipt;
        if (errorCode === 0 || errorCode === DUPLICATE_SEQUENCE_NUMBER)
          round.delete(placeOf(receipt));
        else refusal ??= new BrokerError(errorCode, topic);
      }
      if (refusal) throw refusal;
    };
    const outcomes = await Promise.allSettled(
      [...(await link.byLeader(round.values()))].map(sendTo),
    );
    const failure = outcomes.find((outcome) => outcome.status === 'rejected');
    if (failure) throw failure.reason;
    if (round.size > 0) throw new Error('the broker gave no receipt for a batch');
  }

  #askCoordinator(request: (coordinator: Broker) => Promise<unknown>): Promise<unknown> {
    const { transactionalId, someTopic } = this.spec;
    return this.#session.ask(async (link) =>
      request(await link.coordinator(TRANSACTION, transactionalId, someTopic)),
    );
  }
}
