import { BadDataError, messageOf } from '../diagnostics/errors.js';
import { counted, withFullStop } from '../diagnostics/wording.js';
import type { Writer } from './api.js';
import { WriteAllError } from './client-errors.js';
import type { ObjectReader } from './object-rows.js';
import type { Sender } from './sender.js';
import type { WriteEncoder } from './write-encoder.js';

/** How far the writes of one `writeAll` have got. */
class Tally {
  taken = 0;
  stored = 0;
  failure: unknown;
  readonly #onFailure: () => void;
  #batch: Promise<void> | undefined;
  #settled: Promise<void> | undefined;
  #last = { taken: 0 };

  constructor(onFailure: () => void) {
    this.#onFailure = onFailure;
  }

  add(batch: Promise<void>): void {
    if (batch !== this.#batch) this.#follow(batch);
    this.#last.taken = ++this.taken;
  }

  async settled(): Promise<void> {
    await this.#settled;
  }

  #follow(batch: Promise<void>): void {
    const last = { taken: 0 };
    this.#last = last;
    this.#batch = batch;
    this.#settled = batch.then(
      () => {
        if (!this.failure) this.stored = last.taken;
      },
      (error) => {
        this.failure ??= error;
        this.#onFailure();
      },
    );
  }
}

export class TableWriter implements Writer<object> {
  readonly #table: string;
  readonly #reader: ObjectReader;
  readonly #encoder: WriteEncoder;
  readonly #sender: Sender;

  constructor(table: string, reader: ObjectReader, encoder: WriteEncoder, sender: Sender) {
    this.#table = table;
    this.#reader = reader;
    this.#encoder = encoder;
    this.#sender = sender;
  }

  write(write: object): Promise<void> {
    // A promise of its own, so that a failure which this caller ignores is an unhandled rejection.
    return this.#add(write).then();
  }

  async writeAll(writes: Iterable<object> | AsyncIterable<object>): Promise<number> {
    let tally!: Tally;
    // A failure is reported at once, even while the source has nothing more to give.
    const stopped = await new Promise<{ error: unknown } | undefined>((resolve) => {
      tally = new Tally(() => resolve(undefined));
      this.#addAll(writes, tally).then(
        () => resolve(undefined),
        (error) => resolve({ error }),
      );
    });
    await tally.settled();
    if (!tally.failure && !stopped) return tally.stored;
    const cause = tally.failure ?? stopped!.error;
    const message = `Stopped after storing ${counted(tally.stored, 'write')}. ${messageOf(cause)}`;
    throw new WriteAllError(message, tally.stored, cause);
  }

  room(): Promise<void> {
    return this.#sender.room();
  }

  flush(): Promise<void> {
    return this.#sender.flush();
  }

  #add(write: object): Promise<void> {
    const sender = this.#sender;
    sender.admit();
    try {
      return sender.added(this.#encoder.add(sender.outbox, this.#reader.rowOf(write)));
    } catch (error) {
      if (!(error instanceof BadDataError)) throw error;
      const cause = withFullStop(error.message);
      throw new BadDataError(`Table ${this.#table}, ${cause} The write was not taken.`);
    }
  }

  async #addAll(writes: Iterable<object> | AsyncIterable<object>, tally: Tally): Promise<void> {
    const sender = this.#sender;
    // `for await` would cost a plain iterable a promise for each write.
    const runs = Symbol.asyncIterator in writes ? oneByOne(writes) : [writes];
    for await (const run of runs) {
      for (const write of run) {
        while (!sender.hasRoom) await sender.room();
        if (tally.failure) return;
        tally.add(this.#add(write));
      }
    }
  }
}

async function* oneByOne<Item>(items: AsyncIterable<Item>): AsyncGenerator<Iterable<Item>> {
  for await (const item of items) yield [item];
}
