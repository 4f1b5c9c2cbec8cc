import { messageOf, OutageError } from '../../diagnostics/errors.js';
import { within } from '../../time/waiting.js';
import { type Appender, FencedError, InDoubtError, type Parcel } from '../event-log.js';
import type { Link } from './link.js';
import { Sequencer } from './sequencer.js';
import { type Asker, Session, type SessionOptions } from './session.js';

/** One producer id and its connections. After a failure its sequence numbers are of no use. */
interface Life {
  readonly session: Session;
  sequencer?: Sequencer;
  outage?: OutageError | undefined;
}

/** An idempotent producer: a batch is sent again under the same numbers until it is acknowledged. */
export class KafkaAppender implements Appender {
  readonly #options: SessionOptions;
  #life: Life | undefined;

  constructor(options: SessionOptions) {
    this.#options = options;
  }

  async append(parcels: readonly Parcel[], patienceMs: number): Promise<void> {
    const { clock, brokers } = this.#options;
    this.#life ??= { session: new Session(this.#options) };
    const life = this.#life;
    const storedBefore = life.sequencer?.mayHaveStored ?? 0;
    life.outage = undefined;
    try {
      if (await within(this.#send(life, parcels), patienceMs, clock)) return;
      throw (
        life.outage ??
        new OutageError(
          `Kafka at ${brokers.join(', ')} did not answer in ${patienceMs / 1000} seconds.`,
        )
      );
    } catch (error) {
      this.close();
      if ((life.sequencer?.mayHaveStored ?? 0) === storedBefore) throw error;
      throw new InDoubtError(messageOf(error), { cause: error });
    }
  }

  close(): void {
    this.#life?.session.close();
    this.#life = undefined;
  }

  async #send(life: Life, parcels: readonly Parcel[]): Promise<true> {
    const patient: Asker = { ask: (request) => this.#ask(life, request) };
    life.sequencer ??= await patient.ask((link) => Sequencer.idempotent(link, this.#options.clock));
    await life.sequencer.send(parcels, patient);
    return true;
  }

  /** Asks through outages, for as long as the life lasts. */
  async #ask<T>(life: Life, request: (link: Link) => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await life.session.ask(request);
      } catch (error) {
        const mayPass = error instanceof OutageError && !(error instanceof FencedError);
        if (!mayPass || this.#life !== life) throw error;
        life.outage = error;
      }
    }
  }
}
