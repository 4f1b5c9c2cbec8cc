import { FeedProgress } from '../bridge/publishing/feed-progress.js';
import { PublishingPipeline } from '../bridge/publishing/publishing-pipeline.js';
import type { BridgeStatus } from '../bridge/site.js';
import { StagingPipeline, stagingStatus } from '../bridge/staging/staging-pipeline.js';
import type { Stage } from '../lake/stage.js';
import { sweep } from '../land/ingest.js';
import { withEntityLock } from '../land/session.js';
import type { Site } from '../land/site.js';
import type { Entity } from '../topology/entity-schema.js';
import { entityFeeds } from '../topology/flows.js';
import type { Table } from '../topology/monitor-schema.js';
import type { Feature } from './feature.js';
import { sitesOf } from './land-sites.js';
import type { Workspace } from './workspace.js';

const siteOf = (workspace: Workspace, { name }: Entity): Site => sitesOf(workspace).get(name)!;

const streamSites = (workspace: Workspace): Site[] =>
  [...sitesOf(workspace).values()].filter(({ entity }) => entity.source !== undefined);

const statusRows = async (statuses: Promise<BridgeStatus>[]): Promise<object[]> =>
  (await Promise.all(statuses)).map((status) => ({ kind: 'bridge', ...status }));

/** Of the entities among one table's sources, or every table's. */
export async function feedProgresses(workspace: Workspace, table?: Table): Promise<FeedProgress[]> {
  const topics = await workspace.topics();
  return entityFeeds(workspace.topology)
    .filter((feed) => !table || feed.table === table)
    .map((feed) => new FeedProgress(siteOf(workspace, feed.entity), feed, topics));
}

/** Staged rows become writes. */
export const publishingFeature: Feature = {
  async pipelines(workspace) {
    const [topics, settings] = [await workspace.topics(), await workspace.jobSettings()];
    return entityFeeds(workspace.topology).map(
      (feed) => new PublishingPipeline(siteOf(workspace, feed.entity), feed, topics, settings),
    );
  },

  status: async (workspace) =>
    statusRows((await feedProgresses(workspace)).map((each) => each.status())),
};

/** Tuples and expired rows are staged. */
export const stagingFeature: Feature = {
  async pipelines(workspace) {
    const [topics, settings] = [await workspace.topics(), await workspace.jobSettings()];
    const pipelines: StagingPipeline[] = [];
    for (const site of streamSites(workspace)) {
      const stagingSite = {
        ...site,
        withLock: (work: () => Promise<void>) => withEntityLock(site, work),
        sweep: (stage: Stage) => sweep({ ...site, stage }),
      };
      const topic = await topics.ensure(site.entity.source!);
      pipelines.push(new StagingPipeline(stagingSite, workspace.topology, topics, topic, settings));
    }
    return pipelines;
  },

  async status(workspace) {
    const topics = await workspace.topics();
    return statusRows(streamSites(workspace).map(({ entity }) => stagingStatus(topics, entity)));
  },
};
