import type { Observable } from 'rxjs';
import { z } from 'zod';
import { WriteEncoder } from '../../client/write-encoder.js';
import { LakeweirError, OutageError } from '../../diagnostics/errors.js';
import { parseStored } from '../../diagnostics/stored-json.js';
import type { Topics } from '../../events/topics.js';
import type { Position, Saved, Topic } from '../../log/event-log.js';
import { JobRunner, type JobSettings, type TaskWork } from '../../log/job-runner.js';
import { MergedPartitions } from '../../log/merged-partitions.js';
import { awaitProgress, checkNotPastEnd, type Pipeline } from '../../log/run-job.js';
import type { Table } from '../../topology/monitor-schema.js';
import { type TopicSource, topicSourcesOf } from '../../topology/source-schema.js';
import { FEEDER_STATE_VERSION, type Feed, SourceFeeder } from './source-feeder.js';
import { SourceMapper } from './source-mapper.js';

const TOPIC_CHECK_MS = 30_000;

const stateSchema = z.object({
  version: z.literal(FEEDER_STATE_VERSION),
  positions: z.array(z.object({ topic: z.string(), partition: z.int(), offset: z.int() })),
});

/** Without the topology's prefix. */
export const sourceJobNameOf = (table: Table): string => `sources.${table.name}`;

function savedPositions({ state }: Saved, job: string): Position[] {
  if (state.length === 0) return [];
  return parseStored(state, `The state of ${job}`, stateSchema, FEEDER_STATE_VERSION).positions;
}

/** Feeds a table from topics that already exist. One task reads them all, to keep them in step. */
export class SourcePipeline implements Pipeline {
  readonly #topics: Topics;
  readonly #table: Table;
  readonly #sources: readonly TopicSource[];
  readonly #settings: JobSettings;
  readonly #name: string;
  readonly #runner: JobRunner;

  private constructor(topics: Topics, table: Table, settings: JobSettings) {
    this.#topics = topics;
    this.#table = table;
    this.#sources = topicSourcesOf(table);
    this.#settings = settings;
    this.#name = topics.qualified(sourceJobNameOf(table));
    this.#runner = new JobRunner({ name: this.#name, partitions: 1 }, settings, (_, saved) =>
      this.#start(saved),
    );
  }

  /** Undefined for a table without such sources. On the embedded log nobody else could create their topics. */
  static async create(
    topics: Topics,
    table: Table,
    settings: JobSettings,
    { createsTopics }: { createsTopics: boolean },
  ): Promise<SourcePipeline | undefined> {
    const sources = topicSourcesOf(table);
    if (sources.length === 0) return undefined;
    if (createsTopics) for (const { topic } of sources) await topics.ensureForeign(topic);
    const pipeline = new SourcePipeline(topics, table, settings);
    await pipeline.#findTopics();
    return pipeline;
  }

  run(stop: AbortSignal): Observable<void> {
    return this.#runner.run(stop);
  }

  async drain(stop: AbortSignal): Promise<void> {
    await this.#runner.awaitRunning(stop);
    await this.awaitFed(stop);
  }

  /** Resolves once all that the sources hold now is in the table's writes. */
  async awaitFed(stop: AbortSignal): Promise<void> {
    for (const topic of await this.#findTopics())
      await awaitProgress(this.#settings, this.#name, topic, stop);
  }

  #findTopics(): Promise<Topic[]> {
    const find = async (name: string): Promise<Topic> => {
      const topic = await this.#topics.log.findTopic(name);
      if (topic) return topic;
      throw new LakeweirError(
        `The topic ${name}, a source of table ${this.#table.name}, does not exist. Create it, or correct its name.`,
      );
    };
    return Promise.all([...new Set(this.#sources.map(({ topic }) => topic))].map(find));
  }

  async #start(saved: Saved): Promise<TaskWork> {
    const { log, clock } = this.#settings;
    const known = savedPositions(saved, this.#name);
    const feeds = new Map<string, Feed>();
    const positions: Position[] = [];
    for (const topic of await this.#findTopics()) {
      const sources = this.#sources.filter((source) => source.topic === topic.name);
      const mappers = sources.map((source) => new SourceMapper(this.#topics, this.#table, source));
      feeds.set(topic.name, { topic, nameBytes: Buffer.from(topic.name), mappers });
      const own = known.filter((position) => position.topic === topic.name);
      // A partition that was added later is read whole, whatever `from` says.
      const skipsHistory = own.length === 0 && sources.every(({ from }) => from === 'end');
      for (const [partition, { start, stable, end }] of (await log.bounds(topic)).entries()) {
        const offset =
          own.find((each) => each.partition === partition)?.offset ??
          (skipsHistory ? stable : start);
        checkNotPastEnd(this.#name, topic, partition, offset, end);
        positions.push({ topic: topic.name, partition, offset });
      }
    }
    const feeder = new SourceFeeder({
      table: this.#table.name,
      feeds,
      encoder: await WriteEncoder.create(this.#topics, this.#table),
      deadLetters: await this.#topics.deadLetters(),
      resting: known.filter(({ topic }) => !feeds.has(topic)),
      checkTopics: this.#partitionWatch(feeds),
      merged: new MergedPartitions(log, clock, positions),
    });
    return { reader: feeder, processor: feeder, offset: feeder.offset };
  }

  #partitionWatch(feeds: ReadonlyMap<string, Feed>): () => Promise<void> {
    const { clock } = this.#settings;
    let checkedMs = clock.now();
    return async () => {
      if (clock.now() - checkedMs < TOPIC_CHECK_MS) return;
      checkedMs = clock.now();
      const grown = (await this.#findTopics()).find(
        ({ name, partitions }) => partitions > feeds.get(name)!.topic.partitions,
      );
      if (grown) throw new OutageError(`${grown.name} has new partitions.`);
    };
  }
}
