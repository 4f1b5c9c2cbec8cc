import { randomUUID } from 'node:crypto';
import { BadDataError, UsageError } from '../../diagnostics/errors.js';
import { quoted } from '../../diagnostics/wording.js';
import type { Topics } from '../../events/topics.js';
import type { Outbox } from '../../log/outbox.js';
import { type Journal, Relay } from '../../relay/relay.js';
import type { Workspace } from '../workspace.js';
import { type PlacedLetter, readLetters } from './list.js';
import { Redelivery } from './redelivery.js';
import { RESUBMISSIONS, Resubmitted } from './resubmitted.js';

export interface ResubmitRequest {
  /** The letters' `_id`s, or every letter that waits. */
  readonly ids: readonly string[] | 'all';
  /** A corrected value, for a single letter. */
  readonly value?: string | undefined;
}

export interface ResubmitResult {
  resubmitted: number;
  /** Of the letters that were named, those that had been resubmitted before. */
  alreadyDone: number;
  /** These still can't be used, and go on waiting. */
  stillBad: number;
  /** The first few of them. */
  readonly reasons: { _id: string; reason: string }[];
}

const MAX_REASONS = 20;

/** Lets the relay commit each page's writes together with the note that they were resubmitted. */
class Resubmission implements Journal {
  readonly name = RESUBMISSIONS;
  readonly result: ResubmitResult = { resubmitted: 0, alreadyDone: 0, stillBad: 0, reasons: [] };
  readonly #pages: AsyncIterator<PlacedLetter[]>;
  readonly #redelivery: Redelivery;
  readonly #request: ResubmitRequest;
  readonly #firstKept: number;
  /** What was last given to the relay. It was committed if the relay comes back with its cursor. */
  #offered: { cursor: string; letters: PlacedLetter[] } | undefined;

  constructor(
    pages: AsyncIterator<PlacedLetter[]>,
    redelivery: Redelivery,
    request: ResubmitRequest,
    firstKept: number,
  ) {
    this.#pages = pages;
    this.#redelivery = redelivery;
    this.#request = request;
    this.#firstKept = firstKept;
  }

  async readAfter(cursor: string | undefined, outbox: Outbox): Promise<string | undefined> {
    const done = Resubmitted.parse(cursor);
    let letters = this.#offered?.letters ?? [];
    if (this.#offered?.cursor === cursor) this.result.resubmitted += letters.splice(0).length;
    letters = await this.#add(letters, done, outbox);
    while (letters.length === 0) {
      const page = await this.#pages.next();
      if (page.done) return undefined;
      letters = await this.#add(page.value, done, outbox);
    }
    const positions = letters.map(({ position }) => position);
    this.#offered = { letters, cursor: done.cursorWith(positions, this.#firstKept, randomUUID()) };
    return this.#offered.cursor;
  }

  /** Returns the letters that it added. */
  async #add(letters: PlacedLetter[], done: Resubmitted, outbox: Outbox): Promise<PlacedLetter[]> {
    const { result } = this;
    const { ids, value } = this.#request;
    const added: PlacedLetter[] = [];
    for (const placed of letters) {
      if (done.has(placed.position)) {
        if (ids !== 'all') result.alreadyDone++;
        continue;
      }
      try {
        await this.#redelivery.add(
          outbox,
          placed.letter,
          value === undefined ? undefined : Buffer.from(value),
        );
        added.push(placed);
      } catch (error) {
        if (!(error instanceof BadDataError)) throw error;
        if (result.stillBad++ < MAX_REASONS)
          result.reasons.push({ _id: placed.letter._id, reason: error.message });
      }
    }
    return added;
  }
}

/** Refuses an unknown id before anything is resubmitted. */
async function* namedLetters(
  topics: Topics,
  ids: readonly string[],
): AsyncGenerator<PlacedLetter[]> {
  const wanted = new Set(ids);
  const pages: PlacedLetter[][] = [];
  for await (const page of readLetters(topics))
    pages.push(page.filter(({ letter }) => wanted.delete(letter._id)));
  const [unknown] = wanted;
  if (unknown !== undefined)
    throw new UsageError(
      `There is no dead letter ${quoted(unknown)}. List them with "lakeweir dead-letters".`,
    );
  yield* pages;
}

/** Sends dead letters on that can be used now. Each goes once, however many try and whenever one dies. */
export async function resubmitDeadLetters(
  workspace: Workspace,
  request: ResubmitRequest,
): Promise<ResubmitResult> {
  const { ids, value } = request;
  if (value !== undefined && (ids === 'all' || ids.length !== 1))
    throw new UsageError('A corrected value is for one dead letter. Name exactly one.');
  const topics = await workspace.topics();
  const [bounds] = await topics.log.bounds(await topics.ensure('dead-letters'));
  const pages = ids === 'all' ? readLetters(topics) : namedLetters(topics, ids);
  const resubmission = new Resubmission(
    pages,
    new Redelivery(topics, workspace.topology),
    request,
    bounds!.start,
  );
  const relay = new Relay(topics, resubmission);
  try {
    await relay.flush();
    return resubmission.result;
  } finally {
    relay.close();
    await pages.return(undefined);
  }
}
