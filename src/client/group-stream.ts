import { createRequire } from 'node:module';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Observable, Subscriber } from 'rxjs';
import { UsageError } from '../diagnostics/errors.js';
import { counted } from '../diagnostics/wording.js';
import type { Clock } from '../time/clock.js';
import { untilAborted, within } from '../time/waiting.js';
import { AckWindow } from './ack-window.js';
import type { ConsumeOptions, Delivery, RecordStream } from './api.js';
import type { Connection } from './connection.js';
import type { Feed } from './feed.js';
import type { GroupMember } from './group-member.js';
import { type Page, pagesOf } from './pages.js';

const DEFAULT_WINDOW = 1000;
const MAX_BUSY_MS = 50;
const ACK_PATIENCE_MS = 30_000;

/** Users' operators need the installed rxjs, not the bundled one. It is slow to load, so only they do. */
const installedRxjs = (): typeof import('rxjs') => createRequire(import.meta.url)('rxjs');

/** A handler that never really waits would keep heartbeats and offsets from being sent. */
class Pace {
  readonly #clock: Clock;
  #lastTurnMs: number;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#lastTurnMs = clock.now();
  }

  get isDue(): boolean {
    return Math.abs(this.#clock.now() - this.#lastTurnMs) > MAX_BUSY_MS;
  }

  async turn(): Promise<void> {
    await nextTurn();
    this.#lastTurnMs = this.#clock.now();
  }
}

export class GroupStream<Item> implements RecordStream<Item> {
  readonly #connection: Connection;
  readonly #feed: Feed;
  readonly #options: ConsumeOptions;
  readonly #join: () => GroupMember;

  constructor(
    connection: Connection,
    feed: Feed,
    options: ConsumeOptions,
    join: () => GroupMember,
  ) {
    this.#connection = connection;
    this.#feed = feed;
    this.#options = options;
    this.#join = join;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Item> {
    const pace = new Pace(this.#connection.clock);
    for await (const page of this.#pagesUntilLeft()) {
      page.handled(0);
      for (let index = 0; index < page.items.length && page.isLive; index++) {
        yield page.items[index]!;
        page.handled(index + 1);
        if (pace.isDue) await pace.turn();
      }
    }
  }

  async *batches(): AsyncGenerator<readonly Item[]> {
    for await (const page of this.#pagesUntilLeft()) {
      const count = page.items.length;
      if (count > 0) yield page.items;
      page.handled(count);
      await nextTurn();
    }
  }

  observe({
    window = DEFAULT_WINDOW,
  }: {
    window?: number | undefined;
  } = {}): Observable<Delivery<Item>> {
    if (!(window >= 1)) throw new UsageError(`The window must be 1 or more, not ${window}.`);
    return new (installedRxjs().Observable)((subscriber) => {
      const member = this.#join();
      const acks = new AckWindow();
      let hasEnded = false;
      void this.#deliver(member, acks, window, subscriber).then(
        async () => {
          hasEnded = true;
          subscriber.complete();
          // Operators such as bufferCount let go of their last records only on completion.
          await within(this.#awaitAcks(member, acks), ACK_PATIENCE_MS, this.#connection.clock);
          await member.close();
        },
        (error) => subscriber.error(error),
      );
      return () => void (hasEnded || member.close());
    });
  }

  async *#pagesUntilLeft(): AsyncGenerator<Page<Item>> {
    const member = this.#join();
    try {
      yield* pagesOf<Item>(this.#connection, this.#feed, member, this.#options);
    } finally {
      await member.close();
    }
  }

  async #deliver(
    member: GroupMember,
    acks: AckWindow,
    window: number,
    subscriber: Subscriber<Delivery<Item>>,
  ): Promise<void> {
    const pace = new Pace(this.#connection.clock);
    for await (const page of pagesOf<Item>(this.#connection, this.#feed, member, this.#options)) {
      // A page without items takes a place too, so that its offset waits for those before it.
      const places = Math.max(page.items.length, 1);
      for (let index = 0; index < places; index++) {
        if (pace.isDue) await pace.turn();
        if (acks.size >= window) await this.#awaitRoom(member, acks);
        if (!page.isLive) break;
        if (page.items.length === 0) acks.add(page, 0)();
        else subscriber.next({ value: page.items[index]!, ack: acks.add(page, index + 1) });
      }
    }
  }

  async #awaitRoom({ stop }: GroupMember, acks: AckWindow): Promise<void> {
    const { clock, logger } = this.#connection;
    const room = untilAborted(acks.shrinks(), stop).then(() => true);
    if (await within(room, ACK_PATIENCE_MS, clock)) return;
    logger.warn(
      { group: this.#options.group },
      `${this.#feed.name} waits for the oldest of ${counted(acks.size, 'record')}. Call ack() for every record, also for one that you filter out.`,
    );
    await room;
  }

  async #awaitAcks({ closing }: GroupMember, acks: AckWindow): Promise<void> {
    while (acks.size > 0 && !closing.aborted) await untilAborted(acks.shrinks(), closing);
  }
}
