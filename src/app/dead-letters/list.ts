import { type DeadLetter, deadLetterEvent } from '../../events/dead-letter.js';
import type { Topics } from '../../events/topics.js';
import { readRange } from '../../log/read-topic.js';
import { savedCursor } from '../../relay/relay.js';
import type { Workspace } from '../workspace.js';
import { RESUBMISSIONS, Resubmitted } from './resubmitted.js';

export interface PlacedLetter {
  readonly letter: DeadLetter;
  /** In the dead-letters topic. */
  readonly position: number;
  readonly timeMs: number;
}

export interface ListedLetter extends DeadLetter {
  readonly status: 'waiting' | 'resubmitted';
  /** When it became a dead letter. */
  readonly at: string;
}

/** The dead letters there are now, oldest first, in pages. */
export async function* readLetters(topics: Topics): AsyncGenerator<PlacedLetter[]> {
  const topic = await topics.find(deadLetterEvent.topic);
  if (!topic) return;
  const reader = topics.eventReader(deadLetterEvent);
  const [bounds] = await topics.log.bounds(topic);
  for await (const records of readRange(topics.log, topic, { partition: 0, ...bounds! })) {
    const page: PlacedLetter[] = [];
    while (records.next()) {
      if (records.fault) continue;
      page.push({
        letter: await reader.read(records),
        position: records.offset,
        timeMs: records.timeMs,
      });
    }
    yield page;
  }
}

/** Dead letters in pages, oldest first: those that wait, or with `all` the resubmitted ones too. */
export async function* listDeadLetters(
  workspace: Workspace,
  { all = false }: { readonly all?: boolean | undefined } = {},
): AsyncGenerator<ListedLetter[]> {
  const topics = await workspace.topics();
  const resubmitted = Resubmitted.parse(await savedCursor(topics, RESUBMISSIONS));
  for await (const page of readLetters(topics)) {
    yield page
      .filter(({ position }) => all || !resubmitted.has(position))
      .map(({ letter: { _id, ...rest }, position, timeMs }) => ({
        _id,
        status: resubmitted.has(position) ? 'resubmitted' : 'waiting',
        at: new Date(timeMs).toISOString(),
        ...rest,
      }));
  }
}
