import { type Commit, CommitLog } from '../lake/commit-log.js';
import type { JournalEntry } from '../land/journal-entries.js';
import { JobPipeline, type Pipeline } from '../log/run-job.js';
import { CommandProcessor } from '../populate/command-processor.js';
import { keepTables, TableKeeper } from '../populate/table-keeper.js';
import { AllStagedTrigger, type BatchNews } from '../populate/triggers/all-staged-trigger.js';
import { CronTrigger } from '../populate/triggers/cron-trigger.js';
import { StagedTrigger } from '../populate/triggers/staged-trigger.js';
import type { Trigger } from '../populate/triggers/trigger.js';
import type { LocalTableSection } from '../topology/local-table-schema.js';
import { storageOf } from './lake.js';
import { siteOf } from './local-table-sites.js';
import type { Workspace } from './workspace.js';

const batchesOf = ({ journal }: Commit): BatchNews[] =>
  (journal as JournalEntry[]).flatMap((entry) => (entry.kind === 'batch' ? [entry.record] : []));

function triggerOf(workspace: Workspace, section: LocalTableSection): Trigger | undefined {
  const { name, source, trigger } = section;
  const logOf = (entity: string): CommitLog => new CommitLog(storageOf(workspace, entity));
  if (trigger === 'manual') return undefined;
  if (trigger === 'staged') return new StagedTrigger(logOf(source));
  if (trigger.cron !== undefined) return new CronTrigger(siteOf(workspace, name), trigger.cron);
  const logs = new Map(trigger.allStaged!.map((entity) => [entity, logOf(entity)]));
  return new AllStagedTrigger({ logs, source, batchesOf });
}

async function commandPipeline(workspace: Workspace): Promise<Pipeline> {
  const { clock, logger } = workspace;
  const topics = await workspace.topics();
  const input = await topics.ensure('commands');
  let stopping: AbortSignal;
  const job = new JobPipeline(
    topics.qualified('commands'),
    input,
    await workspace.jobSettings(),
    (partition) =>
      new CommandProcessor({
        ...{ topics, input, partition, clock, logger },
        siteOf: (name) => siteOf(workspace, name),
        signal: stopping,
      }),
  );
  return {
    run(stop) {
      // A worker that stops rolls a long run back, and doesn't wait for it.
      stopping = stop;
      return job.run(stop);
    },
    drain: (stop) => job.drain(stop),
  };
}

export async function populatePipelines(workspace: Workspace): Promise<Pipeline[]> {
  const keepers = [...workspace.topology.localTables.values()].map(
    (section) => new TableKeeper(siteOf(workspace, section.name), triggerOf(workspace, section)),
  );
  return [await commandPipeline(workspace), keepTables(keepers)];
}
