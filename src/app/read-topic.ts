import { UsageError } from '../diagnostics/errors.js';
import { didYouMean, quoted } from '../diagnostics/wording.js';
import { FIXED_EVENTS } from '../events/fixed-events.js';
import { RecordPrinter } from '../events/record-printer.js';
import type { Topics } from '../events/topics.js';
import type { Topic } from '../log/event-log.js';
import { type PartitionRange, readRange, wholeTopic } from '../log/read-topic.js';
import type { Topology } from '../topology/topology-schema.js';
import type { Workspace } from './workspace.js';

/** Without the prefix. */
export const topicNamesOf = ({ tables, monitors }: Topology): string[] => [
  ...[...tables.keys()].map((table) => `writes.${table}`),
  ...[...monitors.keys()].flatMap((monitor) => [`tuples.${monitor}`, `expired.${monitor}`]),
  ...new Set(FIXED_EVENTS.map(({ topic }) => topic)),
];

/** A user may give a topic with its prefix or without. */
export function shortTopicName(topology: Topology, given: string): string {
  const names = topicNamesOf(topology);
  const name = names.find((each) => given === each || given === `${topology.name}.${each}`);
  if (name) return name;
  throw new UsageError(`The topology has no topic ${quoted(given)}.${didYouMean(given, names)}`);
}

async function* printRange(
  topics: Topics,
  topic: Topic,
  range: PartitionRange,
  stop?: AbortSignal,
): AsyncGenerator<Buffer> {
  const printer = new RecordPrinter(topics);
  for await (const records of readRange(topics.log, topic, range, stop))
    yield* printer.print(records, range.partition);
}

/** A topic's committed records as JSON Lines, one partition after another. */
export async function* readTopic(workspace: Workspace, given: string): AsyncGenerator<Buffer> {
  const topics = await workspace.topics();
  // A topic outside the topology, such as a replay's, goes by its full name.
  const isOwn = topicNamesOf(workspace.topology).includes(given);
  const topic =
    (isOwn || !/^[\w.-]+$/.test(given) ? undefined : await topics.log.findTopic(given)) ??
    (await topics.find(shortTopicName(workspace.topology, given)));
  if (!topic) return;
  for (const range of await wholeTopic(topics.log, topic)) yield* printRange(topics, topic, range);
}

/** Reads all partitions at once until the signal aborts. Each reads on only when `show` has resolved. */
export async function followTopic(
  workspace: Workspace,
  given: string,
  stop: AbortSignal,
  show: (lines: Buffer) => Promise<void>,
): Promise<void> {
  const name = shortTopicName(workspace.topology, given);
  const topics = await workspace.topics();
  const topic = await topics.ensure(name);
  const failed = new AbortController();
  const follow = async ({ partition, start }: PartitionRange): Promise<void> => {
    const range = { partition, start, end: Number.POSITIVE_INFINITY };
    for await (const lines of printRange(
      topics,
      topic,
      range,
      AbortSignal.any([stop, failed.signal]),
    ))
      await show(lines);
  };
  await Promise.all((await wholeTopic(topics.log, topic)).map(follow)).finally(() =>
    failed.abort(),
  );
}
