import { BadDataError } from '../diagnostics/errors.js';
import { RecordCursor } from '../log/record-cursor.js';
import { throughOutages } from '../time/waiting.js';
import type { ConsumeOptions } from './api.js';
import { UnreadableRecordError } from './client-errors.js';
import type { Connection } from './connection.js';
import { type Feed, FeedDecoder, NEEDS_SCHEMA } from './feed.js';
import type { Arrival, GroupMember, Share } from './group-member.js';

const PAGE_RECORDS = 1000;

/** A run of one partition's records. It may have none, and only move the offset. */
export class Page<Item> {
  readonly items: Item[] = [];
  /** Each item's offset, and lastly the one after the page. */
  readonly offsets: number[] = [];
  readonly #share: Share;

  constructor(share: Share) {
    this.#share = share;
  }

  /** False once the partition has moved to another member, or this one has stopped. */
  get isLive(): boolean {
    return !this.#share.ended.aborted;
  }

  /** This many of its items, and all of the partition's earlier pages, have been handled. */
  handled(count: number): void {
    this.#share.handled = this.offsets[count]!;
  }

  endingAt(offset: number): this {
    this.offsets.push(offset);
    return this;
  }
}

/** A member's records, decoded only as they are asked for. */
export async function* pagesOf<Item>(
  connection: Connection,
  feed: Feed,
  member: GroupMember,
  { onUnreadable }: ConsumeOptions,
): AsyncGenerator<Page<Item>> {
  const decoder = new FeedDecoder<Item>(connection.topics, feed);

  async function* decode({ share, batch }: Arrival): AsyncGenerator<Page<Item>> {
    let page = new Page<Item>(share);
    for (const record = new RecordCursor(batch); record.next();) {
      if (page.items.length === PAGE_RECORDS) {
        yield page.endingAt(record.offset);
        page = new Page(share);
      }
      if (!page.isLive) return;
      try {
        let item = decoder.decode(record);
        for (; item === NEEDS_SCHEMA; item = decoder.decode(record)) {
          await throughOutages(connection, share.ended, () => decoder.fetchSchema());
          if (!page.isLive) return;
        }
        if (item === undefined) continue;
        page.items.push(item);
        page.offsets.push(record.offset);
      } catch (error) {
        if (!(error instanceof BadDataError)) throw error;
        // The records before it come first.
        yield page.endingAt(record.offset);
        page = new Page(share);
        if (!page.isLive) return;
        const { topic, lease } = share;
        const fault = new UnreadableRecordError(
          topic.name,
          lease.partition,
          record.offset,
          error.message,
        );
        if (!onUnreadable) throw fault;
        onUnreadable(fault);
      }
    }
    yield page.endingAt(batch.nextOffset);
  }

  for (let arrival = await member.next(); arrival; arrival = await member.next()) {
    // A page that was cut short must be the partition's last, or a later one would pass its rest.
    for await (const page of decode(arrival)) if (page.isLive) yield page;
  }
}
