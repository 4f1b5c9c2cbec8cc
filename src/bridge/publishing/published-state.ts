import { z } from 'zod';
import { parseStored } from '../../diagnostics/stored-json.js';
import type { Topics } from '../../events/topics.js';
import type { Cursor } from '../../lake/stage-view.js';
import type { Job } from '../../log/event-log.js';
import { type EntityFeed, publishingJobOf } from '../job-names.js';

const STATE_VERSION = 1;
const stateSchema = z.object({
  base: z.object({ stageId: z.string(), seq: z.int(), commit: z.int() }),
  sentSeq: z.int(),
});

/** Stage just after one of its commits. */
export interface Milestone extends Cursor {
  readonly commit: number;
}

export const milestoneOf = ({
  stageId,
  seq,
  version,
}: Cursor & { version: number }): Milestone => ({ stageId, seq, commit: version });

/** What a table has had of an entity. It commits to the log together with the writes. */
export interface Published {
  /** The last batch that went out whole. The next overwrite is compared with Stage as it was then. */
  readonly base: Milestone;
  /** No row up to this `_seq` is left to publish. */
  readonly sentSeq: number;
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

/** What a sweep must leave. */
export const publishedCursor = async (topics: Topics, feed: EntityFeed): Promise<Cursor> =>
  ((await readPublished(topics, feed)) ?? NOTHING_PUBLISHED).base;

/** How far Stage is ahead, in `_seq`. A Stage that was made anew is all to come. */
export const rowsAhead = (head: Cursor, { base, sentSeq }: Published): number =>
  Math.max(0, head.seq - (base.stageId === head.stageId ? sentSeq : 0));

export const sourcesOf = ({ entity, table }: EntityFeed): EntityFeed['table']['sources'] =>
  table.sources.filter((source) => source.entity === entity.name);

export const skipsHistory = (feed: EntityFeed): boolean =>
  sourcesOf(feed).every(({ from }) => from === 'end');
