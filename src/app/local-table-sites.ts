import { join, resolve } from 'node:path';
import { defineLocalTable } from '../populate/local-table.js';
import { RunEvents } from '../populate/run-events.js';
import type { Site } from '../populate/site.js';
import { lookUp } from '../topology/look-up.js';
import { storageOf } from './lake.js';
import type { Workspace } from './workspace.js';

const DEFAULT_DATABASE = 'local.db';

/** A site lasts as long as its workspace, so that a worker claims each relay once. */
const sitesByWorkspace = new WeakMap<Workspace, Map<string, Site>>();

function createSite(workspace: Workspace, name: string): Site {
  const { topology, dataFolder, clock, logger } = workspace;
  const section = lookUp(topology.localTables, 'local table', name);
  const source = topology.entities.get(section.source)!;
  const { database = { kind: 'sqlite', path: join(dataFolder, DEFAULT_DATABASE) } } = section;
  const events = new RunEvents(() => workspace.topics(), name, clock);
  workspace.onClose(() => events.close());
  return {
    table: defineLocalTable(section, source),
    database: database.kind === 'sqlite' ? { ...database, path: resolve(database.path) } : database,
    source,
    storage: storageOf(workspace, source.name),
    folder: join(dataFolder, 'populate', name),
    timezone: topology.timezone.name,
    events,
    clock,
    logger,
  };
}

/** Throws a UsageError for a name that the topology lacks. */
export function siteOf(workspace: Workspace, name: string): Site {
  const sites = sitesByWorkspace.get(workspace) ?? new Map<string, Site>();
  sitesByWorkspace.set(workspace, sites);
  if (!sites.has(name)) sites.set(name, createSite(workspace, name));
  return sites.get(name)!;
}
