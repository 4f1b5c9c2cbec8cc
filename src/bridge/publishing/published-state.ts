import { z } from 'zod';
import { parseStored } from '../../diagnostics/stored-json.js';
import type { Topics } from '../../events/topics.js';
import {
  type Commit,
  type CommitLog,
  type CommitMark,
  commitMarkSchema,
} from '../../lake/commit-log.js';
import { type Cursor, isInHistory } from '../../lake/stage-view.js';
import type { Job } from '../../log/event-log.js';
import { type EntityFeed, publishingJobOf } from '../job-names.js';

/** Version 1 is read as it is. It has no `origin`. */
const STATE_VERSION = 2;
const stateSchema = z.object({
  base: z.object({ stageId: z.string(), seq: z.int(), commit: z.int() }),
  sentSeq: z.int(),
  origin: commitMarkSchema.optional(),
});

/** Stage just after one of its commits. */
export interface Milestone extends Cursor {
  readonly commit: number;
}

export const milestoneOf = ({
  stageId,
  seq,
  version,
}: Cursor & { version: number }): Milestone => ({ stageId, seq, commit: seq === 0 ? -1 : version });

/** What a table has had of an entity. It commits to the log together with the writes. */
export interface Published {
  /** The last batch that went out whole. The next overwrite is compared with Stage as it was then. */
  readonly base: Milestone;
  /** No row up to this `_seq` is left to publish. */
  readonly sentSeq: number;
  /** The commit with the last row that has gone out, or is going out. */
  readonly origin?: CommitMark | undefined;
}

export const NOTHING_PUBLISHED: Published = {
  base: { stageId: '', seq: 0, commit: -1 },
  sentSeq: 0,
};

export const publishedBytes = (published: Published): Buffer =>
  Buffer.from(JSON.stringify({ version: STATE_VERSION, ...published }));

export function parsePublished(bytes: Buffer, job: Job): Published | undefined {
  if (bytes.length === 0) return undefined;
  return parseStored(bytes, `The state of ${job.name}`, stateSchema, STATE_VERSION);
}

export const jobOf = (topics: Topics, feed: EntityFeed): Job => ({
  name: topics.qualified(publishingJobOf(feed)),
  partitions: 1,
});

/** Undefined before a worker has first run the feed. */
export async function readPublished(
  topics: Topics,
  feed: EntityFeed,
): Promise<Published | undefined> {
  const job = jobOf(topics, feed);
  return parsePublished((await topics.log.inspect(job, 0)).state, job);
}

export const sentCursor = ({ base, sentSeq, origin }: Published): Cursor => ({
  stageId: base.stageId,
  seq: sentSeq,
  origin,
});

/** What a sweep must leave. */
export async function publishedCursor(topics: Topics, feed: EntityFeed): Promise<Cursor> {
  const { base, origin } = (await readPublished(topics, feed)) ?? NOTHING_PUBLISHED;
  return { ...base, origin };
}

/** How far Stage is ahead, in `_seq`. A Stage that was made anew or restored is all to come. */
export async function rowsAhead(
  log: CommitLog,
  head: Commit,
  published: Published,
): Promise<number> {
  const sent = sentCursor(published);
  // Rows may have been staged and sent since the head was read.
  const isSent = await isInHistory(log, (await log.newest(head)) ?? head, sent);
  return Math.max(0, head.seq - (isSent ? sent.seq : 0));
}

export const sourcesOf = ({ entity, table }: EntityFeed): EntityFeed['table']['sources'] =>
  table.sources.filter((source) => source.entity === entity.name);

export const skipsHistory = (feed: EntityFeed): boolean =>
  sourcesOf(feed).every(({ from }) => from === 'end');
