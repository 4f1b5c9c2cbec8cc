import { UsageError } from '../diagnostics/errors.js';
import { CommitLog } from '../lake/commit-log.js';
import { AuditJournal } from '../land/audit-journal.js';
import type { Site } from '../land/site.js';
import { Relay } from '../relay/relay.js';
import type { Entity } from '../topology/entity-schema.js';
import { lookUp } from '../topology/look-up.js';
import { landOf, storageOf } from './lake.js';
import { readerCursors } from './reader-cursors.js';
import type { Workspace } from './workspace.js';

const sitesByWorkspace = new WeakMap<Workspace, ReadonlyMap<string, Site>>();

function createSite(workspace: Workspace, entity: Entity): Site {
  const { dataFolder, topology, clock, logger } = workspace;
  const storage = storageOf(workspace, entity.name);
  let relay: Relay | undefined;
  workspace.onClose(() => relay?.close());
  return {
    entity,
    ...landOf(workspace, entity.name),
    storage,
    dataFolder,
    zone: topology.timezone,
    clock,
    logger,
    readers: () => readerCursors(workspace, entity.name),
    async publishAudit() {
      const topics = await workspace.topics();
      relay ??= new Relay(topics, new AuditJournal(entity.name, new CommitLog(storage), topics));
      await relay.flush();
    },
  };
}

/** Every entity's site, by name. A workspace has one of each, so that its relays don't compete. */
export function sitesOf(workspace: Workspace): ReadonlyMap<string, Site> {
  const entities = [...workspace.topology.entities.values()];
  const sites =
    sitesByWorkspace.get(workspace) ??
    new Map(entities.map((entity) => [entity.name, createSite(workspace, entity)]));
  sitesByWorkspace.set(workspace, sites);
  return sites;
}

/** The sites of the entities that take files. */
export const fileSites = (workspace: Workspace): Site[] =>
  [...sitesOf(workspace).values()].filter(({ entity }) => entity.source === undefined);

export function fileSite(workspace: Workspace, name: string): Site {
  const site = lookUp(sitesOf(workspace), 'entity', name);
  if (site.entity.source === undefined) return site;
  throw new UsageError(`Entity ${name} is fed by ${site.entity.source}, and has no files.`);
}
