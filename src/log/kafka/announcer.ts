import { Turns } from '../../time/turns.js';
import type { Parcel } from '../event-log.js';
import { Sequencer } from './sequencer.js';
import { connectionClosed, Session, type SessionOptions } from './session.js';

/** An idempotent producer that callers may share, and that gives up as soon as its session does. */
export class Announcer {
  readonly #options: SessionOptions;
  readonly #turns = new Turns();
  #life: { readonly session: Session; sequencer?: Sequencer } | undefined;
  #isClosed = false;

  constructor(options: SessionOptions) {
    this.#options = options;
  }

  announce(parcels: readonly Parcel[]): Promise<void> {
    return this.#turns.take(() => this.#send(parcels));
  }

  close(): void {
    this.#isClosed = true;
    this.#endLife();
  }

  #endLife(): void {
    this.#life?.session.close();
    this.#life = undefined;
  }

  async #send(parcels: readonly Parcel[]): Promise<void> {
    if (this.#isClosed) throw connectionClosed();
    const life = this.#life ?? { session: new Session(this.#options) };
    this.#life = life;
    try {
      life.sequencer ??= await life.session.ask((link) =>
        Sequencer.idempotent(link, this.#options.clock),
      );
      await life.sequencer.send(parcels, life.session);
    } catch (error) {
      // Its sequence numbers may now have a gap.
      this.#endLife();
      throw error;
    }
  }
}
