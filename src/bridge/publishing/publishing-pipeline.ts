import type { Observable } from 'rxjs';
import { WriteEncoder } from '../../client/write-encoder.js';
import type { Topics } from '../../events/topics.js';
import { CommitLog } from '../../lake/commit-log.js';
import { JobRunner, type JobSettings } from '../../log/job-runner.js';
import type { Pipeline } from '../../log/run-job.js';
import type { EntityFeed } from '../job-names.js';
import { openStage, type Site } from '../site.js';
import { FeedProgress } from './feed-progress.js';
import {
  jobOf,
  milestoneOf,
  NOTHING_PUBLISHED,
  type Published,
  parsePublished,
  skipsHistory,
} from './published-state.js';
import { RowPublisher } from './row-publisher.js';

async function firstPosition({ storage }: Site, feed: EntityFeed): Promise<Published> {
  const log = new CommitLog(storage);
  const head = skipsHistory(feed) && (await log.newest());
  if (!head) return NOTHING_PUBLISHED;
  const origin = await log.originOf(head.seq, head.version);
  return { base: milestoneOf(head), sentSeq: head.seq, origin };
}

/** Publishes an entity's newly staged rows as a table's writes, on one worker at a time. */
export class PublishingPipeline implements Pipeline {
  readonly #runner: JobRunner;
  readonly #progress: FeedProgress;

  constructor(site: Site, feed: EntityFeed, topics: Topics, settings: JobSettings) {
    const job = jobOf(topics, feed);
    this.#progress = new FeedProgress(site, feed, topics);
    this.#runner = new JobRunner(job, settings, async (_, saved) => {
      const published = parsePublished(saved.state, job) ?? (await firstPosition(site, feed));
      const parts = {
        ...settings,
        feed,
        encoder: await WriteEncoder.create(topics, feed.table),
        deadLetters: await topics.deadLetters(),
        ...(await openStage(site)),
      };
      const publisher = new RowPublisher(parts, published, saved.offset ?? 0);
      return { reader: publisher, processor: publisher, offset: publisher.offset };
    });
  }

  run(stop: AbortSignal): Observable<void> {
    return this.#runner.run(stop);
  }

  async drain(stop: AbortSignal): Promise<void> {
    await this.#runner.awaitRunning(stop);
    await this.#progress.awaitFed(stop);
  }
}
