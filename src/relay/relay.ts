import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { parseStored } from '../diagnostics/stored-json.js';
import type { Topics } from '../events/topics.js';
import { FencedError, type Job, type Saved, type Task } from '../log/event-log.js';
import { Outbox } from '../log/outbox.js';
import { Turns } from '../time/turns.js';

const FORMAT_VERSION = 1;
const stateSchema = z.object({ version: z.literal(FORMAT_VERSION), cursor: z.string() });

/** The entries that some work outside the log stored in its own commits. */
export interface Journal {
  /** Stable, and made of letters, digits, `_` and `.`. It names where the relay's cursor is saved. */
  readonly name: string;
  /**
   * Adds the events of some entries after the cursor, oldest first, and returns the cursor after
   * them; undefined when there are none. The same entry must always give the same events.
   */
  readAfter(cursor: string | undefined, outbox: Outbox): Promise<string | undefined>;
}

export const relayJobOf = (journal: string): string => `relay.${journal}`;

const jobOf = (topics: Topics, journal: string): Job => ({
  name: topics.qualified(relayJobOf(journal)),
  partitions: 1,
});

function cursorIn({ state }: Saved, job: Job): string | undefined {
  if (state.length === 0) return undefined;
  return parseStored(state, `The cursor of ${job.name}`, stateSchema, FORMAT_VERSION).cursor;
}

/** How far a journal has been published. It disturbs no relay. */
export async function savedCursor(topics: Topics, journal: string): Promise<string | undefined> {
  const job = jobOf(topics, journal);
  return cursorIn(await topics.log.inspect(job, 0), job);
}

/** Publishes a journal's events exactly once, whichever process calls it and whenever one dies. */
export class Relay {
  readonly #topics: Topics;
  readonly #journal: Journal;
  #owned: { task: Task; cursor: string | undefined } | undefined;
  readonly #turns = new Turns();

  constructor(topics: Topics, journal: Journal) {
    this.#topics = topics;
    this.#journal = journal;
  }

  /** Resolves once all that the journal holds now is published. After a rejection, call it again. */
  flush(): Promise<void> {
    return this.#turns.take(() => this.#flushUntilDone());
  }

  close(): void {
    this.#owned?.task.close();
    this.#owned = undefined;
  }

  async #flushUntilDone(): Promise<void> {
    for (let fences = 0; ; fences++) {
      try {
        while (await this.#publishSome());
        return;
      } catch (error) {
        this.close();
        if (!(error instanceof FencedError)) throw error;
        // Two processes that keep fencing each other part ways by chance.
        await delay(Math.random() * Math.min(20 * 2 ** fences, 1000));
      }
    }
  }

  async #publishSome(): Promise<boolean> {
    this.#owned ??= await this.#claim();
    const owned = this.#owned;
    const outbox = new Outbox();
    const cursor = await this.#journal.readAfter(owned.cursor, outbox);
    if (cursor === undefined) return false;
    const state = {
      bytes: Buffer.from(JSON.stringify({ version: FORMAT_VERSION, cursor })),
      replaces: true,
    };
    await owned.task.commit({ parcels: outbox.take(), state, offset: 0 });
    owned.cursor = cursor;
    return true;
  }

  async #claim(): Promise<{ task: Task; cursor: string | undefined }> {
    const job = jobOf(this.#topics, this.#journal.name);
    const { task, saved } = await this.#topics.log.claim(job, 0);
    try {
      return { task, cursor: cursorIn(saved, job) };
    } catch (error) {
      task.close();
      throw error;
    }
  }
}
