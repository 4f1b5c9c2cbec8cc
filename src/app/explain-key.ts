import { UsageError } from '../diagnostics/errors.js';
import { counted } from '../diagnostics/wording.js';
import { GivenKey } from '../monitor/replay/given-key.js';
import { type KeyStory, keyStory } from '../monitor/replay/key-story.js';
import { liveProgress, planReplay, type Subject } from '../monitor/replay/replay-plan.js';
import { type ListedLetter, listDeadLetters } from './dead-letters/list.js';
import { findMonitor } from './monitor-feature.js';
import { type RangeRequest, subjectOf } from './replay-monitor.js';
import type { Workspace } from './workspace.js';

export interface ExplainRequest extends RangeRequest {
  /** A value for each key column, or one JSON array of them. */
  readonly key: readonly string[];
  /** How many of the latest steps to give. */
  readonly limit?: number | undefined;
}

export interface Explanation extends KeyStory {
  readonly key: string;
  readonly partition: number;
  /** Writes that may be the key's, and could not be used. */
  readonly deadLetters: readonly ListedLetter[];
  /** The answer in a few sentences. */
  readonly summary: string;
}

const DEFAULT_LIMIT = 200;
const NO_STORY: KeyStory = {
  steps: [],
  earlierSteps: 0,
  tuples: 0,
  expired: 0,
  waitingFor: undefined,
};

async function lettersOf(
  workspace: Workspace,
  { table, writes }: Subject,
  key: GivenKey,
  limit: number,
): Promise<ListedLetter[]> {
  const topics = [writes.name, ...table.sources.flatMap(({ topic }) => topic ?? [])];
  let letters: ListedLetter[] = [];
  for await (const page of listDeadLetters(workspace, { all: true })) {
    const own = page.filter((letter) => topics.includes(letter.topic ?? '') && key.isIn(letter));
    letters = [...letters, ...own].slice(-limit);
  }
  return letters;
}

async function mayBeOnItsWay(subject: Subject, home: number): Promise<boolean> {
  const progress = await liveProgress(subject);
  const bounds = await subject.topics.log.bounds(subject.writes);
  return bounds.some(
    ({ stable }, partition) => partition !== home && stable > (progress[partition] ?? 0),
  );
}

function storySentences({ steps, tuples, expired, waitingFor }: KeyStory): string[] {
  if (steps.length === 0) return ['No write for this key has reached the monitor.'];
  const lastExpired = steps.findLast((each) => each.step === 'expired');
  const missing = lastExpired && 'missing' in lastExpired ? lastExpired.missing!.join(', ') : '';
  return [
    `The key gave ${counted(tuples, 'tuple')}.`,
    ...(expired > 0
      ? [`${counted(expired, 'row')} expired${missing && `, the last without ${missing}`}.`]
      : []),
    waitingFor
      ? `It is waiting for ${waitingFor.join(', ') || 'a new value of a watched column'}.`
      : 'Nothing is waiting.',
  ];
}

/** Answers why a key did or did not emit, by a replay of its partition from the earliest exact start. */
export async function explainKey(
  workspace: Workspace,
  request: ExplainRequest,
): Promise<Explanation> {
  const { topology } = workspace;
  const { limit = DEFAULT_LIMIT, from = 'earliest' } = request;
  if (!Number.isInteger(limit) || limit < 1)
    throw new UsageError('--limit is a whole number from 1.');
  const key = new GivenKey(
    findMonitor(topology, request.monitor)[0],
    topology.timezone,
    request.key,
  );
  const found = await subjectOf(workspace, { ...request, from });
  const partition = key.home(found?.subject.writes.partitions ?? 1);
  const [plan] = found
    ? await planReplay(found.subject, { ...found.range, onlyPartition: partition })
    : [];
  if (found && !plan)
    throw new UsageError(
      `The range holds nothing of partition ${partition}, where this key's writes are.`,
    );
  const story = found && plan ? await keyStory(found.subject, plan, key.row, limit) : NO_STORY;
  const deadLetters = found ? await lettersOf(workspace, found.subject, key, limit) : [];

  const sentences = storySentences(story);
  const waitingLetters = deadLetters.filter(({ status }) => status === 'waiting').length;
  if (waitingLetters > 0)
    sentences.push(`${counted(waitingLetters, 'write')} went to dead letters.`);
  if (plan && story.steps.some((each) => each.step === 'write' && each.offset >= plan.liveOffset)) {
    sentences.push(
      `No worker has processed the writes from offset ${plan.liveOffset} on, so their rows are not published yet.`,
    );
  }
  if (found && request.to === undefined && (await mayBeOnItsWay(found.subject, partition)))
    sentences.push(
      "Other partitions have unprocessed writes, and a worker may yet move some of this key's here.",
    );
  if (plan && plan.from > 0)
    sentences.push(
      `Of the writes before offset ${plan.from}, only values still held then are shown.`,
    );
  return { key: key.text, partition, ...story, deadLetters, summary: sentences.join(' ') };
}
