import type { Topics } from '../../events/topics.js';
import { type Commit, CommitLog } from '../../lake/commit-log.js';
import type { EntityFeed } from '../job-names.js';
import type { BridgeStatus, Site } from '../site.js';
import {
  NOTHING_PUBLISHED,
  type Published,
  readPublished,
  rowsAhead,
  skipsHistory,
} from './published-state.js';

const PROGRESS_POLL_MS = 25;

/** Compares an entity's Stage with what a table has had of it, whichever worker publishes. */
export class FeedProgress {
  readonly #site: Site;
  readonly #feed: EntityFeed;
  readonly #topics: Topics;
  readonly #commits: CommitLog;
  #head: Commit | undefined;
  #published: Published = NOTHING_PUBLISHED;

  constructor(site: Site, feed: EntityFeed, topics: Topics) {
    this.#site = site;
    this.#feed = feed;
    this.#topics = topics;
    this.#commits = new CommitLog(site.storage);
  }

  /** Resolves once all that is staged now is in the table's writes. */
  async awaitFed(stop: AbortSignal): Promise<void> {
    const head = await this.#commits.newest(this.#head);
    this.#head = head;
    for (let looks = 0; head && !stop.aborted; looks++) {
      if ((await rowsAhead(this.#commits, head, this.#published)) === 0) return;
      if (looks > 0) await this.#site.clock.sleep(PROGRESS_POLL_MS, stop);
      this.#published = (await readPublished(this.#topics, this.#feed)) ?? NOTHING_PUBLISHED;
    }
  }

  /** The lag is in staged rows, of which the unchanged ones will make no write. */
  async status(): Promise<BridgeStatus> {
    const feed = this.#feed;
    const published = await readPublished(this.#topics, feed);
    const head = await this.#commits.newest();
    const hasWork = head && (published || !skipsHistory(feed));
    return {
      from: `entity ${feed.entity.name}`,
      to: `writes.${feed.table.name}`,
      lag: hasWork ? await rowsAhead(this.#commits, head, published ?? NOTHING_PUBLISHED) : 0,
    };
  }
}
