import type { Clock } from '../../time/clock.js';
import { allEnded } from '../../time/waiting.js';
import type { Parcel } from '../event-log.js';
import { BrokerError } from './kafka-errors.js';
import type { Broker, ProducerIdentity } from './kafkajs-internals.js';
import type { Link } from './link.js';
import { produce, type StampedParcel } from './produce-request.js';
import type { Asker } from './session.js';

/** An idempotent producer has no transactional id. */
type Identity = Omit<ProducerIdentity, 'transactionalId'> & {
  readonly transactionalId: string | null;
};

/** No such topic, too large (twice), too few replicas, not authorized, invalid record. */
const REFUSED_UNSTORED = [3, 10, 18, 19, 29, 87];
const DUPLICATE_SEQUENCE_NUMBER = 46;
const SEQUENCES = 2 ** 31;

export const placeOf = ({ topic, partition }: { topic: string; partition: number }): string =>
  `${topic} ${partition}`;

/** Sends one producer's parcels so that each is stored once. */
export class Sequencer {
  /** How many of its requests a broker has stored, or may have. */
  mayHaveStored = 0;

  readonly #identity: Identity;
  readonly #clock: Clock;
  readonly #sequences = new Map<string, number>();

  constructor(identity: Identity, clock: Clock) {
    this.#identity = identity;
    this.#clock = clock;
  }

  /** For a new producer that makes no transactions. */
  static async idempotent({ anyBroker }: Link, clock: Clock): Promise<Sequencer> {
    const identity = await anyBroker.initProducerId({
      transactionalId: null,
      transactionTimeout: 0,
    });
    return new Sequencer({ ...identity, transactionalId: null }, clock);
  }

  async send(parcels: readonly Parcel[], session: Asker): Promise<void> {
    for (const round of this.inRounds(parcels))
      await session.ask((link) => this.sendRound(link, round));
  }

  /**
   * A request takes one batch for each partition. Each parcel gets its sequence number here, once,
   * so that however often it is sent, and to whichever leader, the broker stores it once.
   */
  inRounds(parcels: readonly Parcel[]): Map<string, StampedParcel>[] {
    const rounds: Map<string, StampedParcel>[] = [];
    const nextRounds = new Map<string, number>();
    const { producerId, producerEpoch } = this.#identity;
    const stamp = {
      producerId: BigInt(producerId),
      producerEpoch,
      timeMs: this.#clock.now(),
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
  async sendRound(link: Link, round: Map<string, StampedParcel>): Promise<void> {
    const sendTo = async ([broker, parcels]: [Broker, StampedParcel[]]): Promise<void> => {
      let refusal: BrokerError | undefined;
      this.mayHaveStored++;
      const receipts = await produce(broker, this.#identity.transactionalId, parcels);
      if (receipts.every(({ errorCode }) => REFUSED_UNSTORED.includes(errorCode)))
        this.mayHaveStored--;
      for (const receipt of receipts) {
        const { errorCode, topic } = receipt;
        if (errorCode === 0 || errorCode === DUPLICATE_SEQUENCE_NUMBER)
          round.delete(placeOf(receipt));
        else refusal ??= new BrokerError(errorCode, topic);
      }
      if (refusal) throw refusal;
    };
    await allEnded([...(await link.byLeader(round.values()))].map(sendTo));
    if (round.size > 0) throw new Error('the broker gave no receipt for a batch');
  }
}
