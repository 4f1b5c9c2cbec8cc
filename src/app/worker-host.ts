import { readFileSync } from 'node:fs';
import { LakeweirError, messageOf } from '../diagnostics/errors.js';
import { jobActivity } from '../log/job-activity.js';
import { within } from '../time/waiting.js';
import type { Topology } from '../topology/topology-schema.js';
import type { EditedTopology } from './editing/edit-topology.js';
import { replaceText } from './editing/topology-file.js';
import { liveCorrelators } from './overview/live-correlators.js';
import type { Overview } from './overview/overview.js';
import { Pulse } from './overview/pulse.js';
import type { PulsePoint } from './reports.js';
import { runWorker } from './worker.js';
import { Workspace } from './workspace.js';

export interface HostOptions {
  readonly topologyFile: string;
  /** How many processes this machine runs. */
  readonly workers: number;
  readonly drain: boolean;
}

/** One run of the pipelines, under one topology. */
interface Shift {
  readonly workspace: Workspace;
  readonly pulse: Pulse;
  readonly leave: AbortController;
  ended: Promise<void>;
  /** Set once the pipelines have started. */
  stopping?: AbortSignal;
  overview?: Promise<Overview>;
}

const READY_POLL_MS = 20;
/** A worker that is neither ready nor refusing by then is waiting out an outage. */
const READY_PATIENCE_MS = 60_000;
const USERS_PATIENCE_MS = 10_000;

/** Runs a worker for a server: it lends out the workspace, and can change the topology under the pipelines. */
export class WorkerHost {
  readonly #options: HostOptions;
  readonly #history: PulsePoint[] = [];
  readonly #users = new Set<Promise<unknown>>();
  #shift: Shift;
  #text: string;
  #stop: AbortSignal = AbortSignal.abort();
  #change: Promise<unknown> | undefined;

  constructor(workspace: Workspace, options: HostOptions) {
    this.#options = options;
    this.#text = readFileSync(options.topologyFile, 'utf8');
    this.#shift = this.#shiftOf(workspace);
  }

  get workspace(): Workspace {
    return this.#shift.workspace;
  }

  /** The topology that is running, as it is written. */
  get source(): { file: string; text: string } {
    return { file: this.#options.topologyFile, text: this.#text };
  }

  /** Empty when every pipeline is running. */
  get whyNotReady(): string[] {
    const { stopping } = this.#shift;
    if (!stopping) return ['The pipelines are starting.'];
    if (stopping.aborted) return ['The pipelines are stopping.'];
    return jobActivity
      .stalledJobs()
      .map((job) => `${job} is starting, or is retrying after an outage.`);
  }

  overview(): Promise<Overview> {
    const shift = this.#shift;
    shift.overview ??= import('./overview/overview.js').then(
      ({ Overview }) => new Overview(shift.workspace, shift.pulse, this.#history),
    );
    return shift.overview;
  }

  /** Resolves or rejects as the worker does, through any changes of topology. */
  async run(stop: AbortSignal): Promise<void> {
    this.#stop = stop;
    this.#start();
    for (let shift: Shift | undefined; shift !== this.#shift;) {
      shift = this.#shift;
      await Promise.allSettled([shift.ended]);
      await this.#settled();
    }
    await this.#shift.ended;
  }

  /** Work on the log waits for a change of topology, and a change waits for it. */
  async use<Result>(work: (workspace: Workspace) => Promise<Result>): Promise<Result> {
    while (this.#change) await this.#settled();
    const working = work(this.workspace);
    this.#users.add(working);
    return working.finally(() => this.#users.delete(working));
  }

  /** False only when it is certain. A second member of the group would have taken some partitions. */
  async isShared(): Promise<boolean> {
    const { topology } = this.workspace;
    if (!topology.kafka) return false;
    if (this.#options.workers > 1) return true;
    const topics = await this.workspace.topics();
    for (const table of topology.tables.values()) {
      const { partitions = 0 } = (await topics.find(`writes.${table.name}`)) ?? {};
      if (partitions > 1 && liveCorrelators(topology, table).size === partitions) return false;
    }
    return true;
  }

  /** Saves a topology and restarts the pipelines on it. If they refuse it, the old file and pipelines come back. */
  async apply(edited: Pick<EditedTopology, 'text' | 'topology'>): Promise<void> {
    if (this.#change || this.whyNotReady.length > 0)
      throw new LakeweirError(
        'The pipelines are not all running, so nothing was saved. Try again shortly.',
      );
    this.#change = this.#apply(edited);
    try {
      await this.#change;
    } finally {
      this.#change = undefined;
    }
  }

  async #settled(): Promise<void> {
    await Promise.allSettled([this.#change]);
  }

  async #apply({ text, topology }: Pick<EditedTopology, 'text' | 'topology'>): Promise<void> {
    const { file, text: oldText } = this.source;
    const { topology: oldTopology, clock, logger } = this.workspace;
    if (!(await within(Promise.allSettled(this.#users), USERS_PATIENCE_MS, clock)))
      throw new LakeweirError(
        'Another operation is under way, so nothing was saved. Try again when it has ended.',
      );
    await replaceText(file, oldText, text);
    logger.info('Restarting the pipelines on the edited topology');
    try {
      await this.#restart(topology);
      this.#text = text;
    } catch (error) {
      logger.warn(`The edited topology was refused: ${messageOf(error)}`);
      await replaceText(file, text, oldText).finally(() => this.#restart(oldTopology));
      throw new LakeweirError(`${messageOf(error)}\nThe topology is as it was.`, { cause: error });
    }
  }

  async #restart(topology: Topology): Promise<void> {
    const { workspace, leave, ended } = this.#shift;
    const { dataFolder, logger, clock } = workspace;
    leave.abort();
    await Promise.allSettled([ended]);
    await workspace.close();
    this.#shift = this.#shiftOf(new Workspace({ topology, dataFolder, logger, clock }));
    this.#start();
    for (let waitedMs = 0; waitedMs < READY_PATIENCE_MS; waitedMs += READY_POLL_MS) {
      await Promise.race([this.#shift.ended, clock.sleep(READY_POLL_MS)]);
      if (this.#stop.aborted || this.whyNotReady.length === 0) return;
    }
  }

  #shiftOf(workspace: Workspace): Shift {
    const pulse = new Pulse(workspace, this.#history);
    const leave = new AbortController();
    return { workspace, pulse, leave, ended: Promise.resolve() };
  }

  #start(): void {
    const shift = this.#shift;
    const stop = AbortSignal.any([this.#stop, shift.leave.signal]);
    const onStarted = (stopping: AbortSignal): void => {
      shift.stopping = stopping;
      void shift.pulse.keepSampling(stopping);
    };
    const { drain } = this.#options;
    shift.ended = runWorker(shift.workspace, { stop, drain, stays: true, onStarted });
  }
}
