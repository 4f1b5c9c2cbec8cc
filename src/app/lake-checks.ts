/** The doctor's checks of the lake, and of what lives on it. */
import { access, constants } from 'node:fs/promises';
import { join } from 'node:path';
import { examine, type Finding, type Verdict } from '../diagnostics/finding.js';
import { counted } from '../diagnostics/wording.js';
import { unlessMissing } from '../lake/durable-files.js';
import { withLedger } from '../land/session.js';
import type { Site } from '../land/site.js';
import { withTarget } from '../populate/open-target.js';
import { withStore } from '../populate/site.js';
import { statusOf } from '../populate/status.js';
import { bucketOf } from './lake.js';
import { fileSites } from './land-sites.js';
import { siteOf } from './local-table-sites.js';
import type { Workspace } from './workspace.js';

export function checkLake(workspace: Workspace): Promise<Finding[]> {
  const { topology, dataFolder } = workspace;
  return examine('lake', topology.lake?.url ?? join(dataFolder, 'lake'), async () => {
    const bucket = bucketOf(workspace);
    if (bucket) {
      await bucket.list('SDL');
      await bucket.requireConditions();
      return 'The store answers, and honours conditional puts.';
    }
    const folders = fileSites(workspace).flatMap(({ folder, storage }) => [
      folder.path,
      folder.ingestedPath,
      storage.location,
    ]);
    for (const folder of folders)
      await unlessMissing(access(folder, constants.R_OK | constants.W_OK | constants.X_OK));
    return 'Its folders are writable.';
  });
}

async function checkEntity(site: Site): Promise<Verdict[]> {
  const inLand = new Set(await site.folder.names());
  const pending = await withLedger(site, (ledger) => [...ledger.pendingFiles().values()]);
  const held = pending.filter(({ record }) => record.status === 'held' && inLand.has(record.file));
  if (held.length === 0) return [['ok', 'Its ledger reads, and no file is held.']];
  return [
    [
      'warning',
      `Land holds ${counted(held.length, 'file')} back. "lakeweir ledger ${site.entity.name}" says why.`,
    ],
  ];
}

async function checkLocalTable(workspace: Workspace, name: string): Promise<Verdict[]> {
  const site = siteOf(workspace, name);
  const { newRecords, paused } = await statusOf(site);
  if (
    site.database.kind === 'postgres' &&
    !(await withStore(site, 'read', (store) => store.table()))
  ) {
    // Closing rolls it back.
    await withTarget(site.database, 'write', (target) =>
      target.run('BEGIN; CREATE TABLE _lakeweir_doctor (trial int)'),
    );
  }
  const { lake, kafka } = workspace.topology;
  if (lake && kafka && site.database.kind === 'sqlite') {
    return [
      [
        'warning',
        'It is in SQLite, so each machine has a table of its own. Use PostgreSQL to share one.',
      ],
    ];
  }
  if (paused)
    return [['warning', 'A clear has paused its trigger, until the next manual populate.']];
  return [['ok', `Its database answers, with ${counted(newRecords, 'new record')} to load.`]];
}

export async function checkLakeUsers(workspace: Workspace): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const site of fileSites(workspace)) {
    findings.push(...(await examine('entity', site.entity.name, () => checkEntity(site))));
  }
  for (const name of workspace.topology.localTables.keys()) {
    findings.push(...(await examine('local table', name, () => checkLocalTable(workspace, name))));
  }
  return findings;
}
