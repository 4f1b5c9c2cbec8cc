import { landEvent } from '../events/land-events.js';
import { isTaken } from '../land/batch-plan.js';
import { LandPipeline } from '../land/land-pipeline.js';
import { withLedger } from '../land/session.js';
import type { Site } from '../land/site.js';
import type { Feature } from './feature.js';
import { fileSites } from './land-sites.js';

async function statusOf(site: Site): Promise<object> {
  const { entity, folder } = site;
  const inLand = new Set((await folder.names()).filter((name) => isTaken(entity, name)));
  return withLedger(site, (ledger) => {
    const pending = [...ledger.pendingFiles().values()].filter(({ record }) =>
      inLand.has(record.file),
    );
    const held = pending.filter(({ record }) => record.status === 'held').length;
    const last = ledger.lastStagedBatch()?.record;
    return {
      kind: 'entity',
      entity: entity.name,
      inLand: inLand.size,
      waiting: pending.length - held,
      held,
      lastBatch: last?.batch ?? null,
      asOf: last?.asOf ?? null,
      lastStagedAt: last?.recordedAt ?? null,
    };
  });
}

export const landFeature: Feature = {
  async pipelines(workspace) {
    const sites = fileSites(workspace);
    if (sites.length === 0) return [];
    const topics = await workspace.topics();
    const topic = await topics.ensure(landEvent.topic);
    return [new LandPipeline(sites, topics, topic, await workspace.jobSettings())];
  },

  status: (workspace) => Promise.all(fileSites(workspace).map(statusOf)),
};
