import type { Observable } from 'rxjs';
import { LakeweirError } from '../../diagnostics/errors.js';
import type { Field } from '../../events/row-shape.js';
import { expiredShape, tupleShape } from '../../events/table-shapes.js';
import type { Topics } from '../../events/topics.js';
import type { Snapshot } from '../../lake/snapshot.js';
import type { Stage } from '../../lake/stage.js';
import { isInHistory } from '../../lake/stage-view.js';
import type { Saved, Topic } from '../../log/event-log.js';
import { JobRunner, type JobSettings, type TaskWork } from '../../log/job-runner.js';
import { MergedPartitions } from '../../log/merged-partitions.js';
import { awaitProgress, checkNotPastEnd, type Pipeline } from '../../log/run-job.js';
import { type Entity, streamOf } from '../../topology/entity-schema.js';
import type { Topology } from '../../topology/topology-schema.js';
import { stagingJobOf } from '../job-names.js';
import { type BridgeStatus, openStage } from '../site.js';
import { StageWriter, type StagingSite } from './stage-writer.js';
import { parseStagerState, StreamStager } from './stream-stager.js';

/** A record without the entity's key is a dead letter. */
function fieldsOf({ tables, monitors }: Topology, entity: Entity): Field[] {
  const { kind, monitor } = streamOf(entity)!;
  const shapeOf = kind === 'tuples' ? tupleShape : expiredShape;
  const { fields } = shapeOf(monitor, tables.get(monitors.get(monitor)!.table)!);
  return fields.map((field) =>
    entity.key.includes(field.name) ? { ...field, required: true } : field,
  );
}

/** Stages a monitor's tuples or expired rows. One task reads all partitions, as Stage has one writer. */
export class StagingPipeline implements Pipeline {
  readonly #site: StagingSite;
  readonly #topology: Topology;
  readonly #topics: Topics;
  readonly #topic: Topic;
  readonly #settings: JobSettings;
  readonly #name: string;
  readonly #runner: JobRunner;
  #drains = 0;

  constructor(
    site: StagingSite,
    topology: Topology,
    topics: Topics,
    topic: Topic,
    settings: JobSettings,
  ) {
    this.#site = site;
    this.#topology = topology;
    this.#topics = topics;
    this.#topic = topic;
    this.#settings = settings;
    this.#name = topics.qualified(stagingJobOf(site.entity));
    this.#runner = new JobRunner({ name: this.#name, partitions: 1 }, settings, (_, saved, ended) =>
      this.#start(saved, ended),
    );
  }

  run(stop: AbortSignal): Observable<void> {
    return this.#runner.run(stop);
  }

  async drain(stop: AbortSignal): Promise<void> {
    this.#drains++;
    try {
      await this.#runner.awaitRunning(stop);
      await awaitProgress(this.#settings, this.#name, this.#topic, stop);
    } finally {
      this.#drains--;
    }
  }

  async #start(saved: Saved, ended: AbortSignal): Promise<TaskWork> {
    const { log, clock } = this.#settings;
    const [site, topic] = [this.#site, this.#topic];
    const { stage, database } = await openStage(site);
    ended.addEventListener('abort', () => database.close());
    const view = await stage.view();
    const { head } = view;
    const state = parseStagerState(saved.state, this.#name);
    // A Stage that was moved aside, or came back from a backup, is filled up again from the topic.
    const lacksRows = state && !(await isInHistory(stage.log, head, state));

    const bounds = await log.bounds(topic);
    // A topology may move to Kafka and keep its lake. The topic's offsets then start again.
    const logName = this.#topology.kafka ? 'kafka' : 'embedded';
    const offsetNames = bounds.map((_, partition) => `${logName}:${topic.name}/${partition}`);
    if (!state) await this.#checkSameTopic(stage, head, offsetNames);
    const positions = bounds.map(({ start, end }, partition) => {
      const staged = head.offsets[offsetNames[partition]!];
      const offset = (lacksRows ? staged : state?.offsets[partition]) ?? start;
      checkNotPastEnd(this.#name, topic, partition, Math.max(offset, staged ?? 0), end);
      return { topic: topic.name, partition, offset };
    });
    const stager = new StreamStager({
      ...{ site, topic, offsetNames },
      decoder: this.#topics.decoder(fieldsOf(this.#topology, site.entity)),
      deadLetters: await this.#topics.deadLetters(),
      writer: new StageWriter(site, stage, head, await view.bookmark()),
      isAwaited: () => this.#drains > 0,
      merged: new MergedPartitions(log, clock, positions),
    });
    return { reader: stager, processor: stager, offset: stager.offset };
  }

  /**
   * Stage may have offsets that the log has no state for: after a crash in the first step, or when
   * the log is another one. Then the records under those offsets are younger than Stage's last commit.
   */
  async #checkSameTopic(
    stage: Stage,
    head: Snapshot,
    offsetNames: readonly string[],
  ): Promise<void> {
    const staged = offsetNames.map((name) => head.offsets[name] ?? 0);
    if (staged.every((offset) => offset === 0)) return;
    const { timeMs } = await stage.log.get(head.version);
    const younger = await this.#settings.log.offsetsAt(this.#topic, timeMs + 1);
    if (staged.every((offset, partition) => offset <= younger[partition]!)) return;
    const { entity, storage } = this.#site;
    throw new LakeweirError(
      `Entity ${entity.name} was staged from an earlier ${this.#topic.name}, so this one's records would be taken for rows that it has.\n` +
        `Bring the old log back, move ${storage.location} aside, or give the topology a new name to add to that Stage.`,
    );
  }
}

/** The lag is in offsets, which on Kafka count the ends of transactions too. */
export async function stagingStatus(topics: Topics, entity: Entity): Promise<BridgeStatus> {
  const status = { from: entity.source!, to: `entity ${entity.name}`, lag: 0 };
  const topic = await topics.find(entity.source!);
  if (!topic) return status;
  const name = topics.qualified(stagingJobOf(entity));
  const progress = await topics.log.progress({
    name,
    partitions: topic.partitions,
    input: topic.name,
  });
  for (const [partition, { start, stable }] of (await topics.log.bounds(topic)).entries())
    status.lag += Math.max(0, stable - Math.max(start, progress[partition] ?? 0));
  return status;
}
