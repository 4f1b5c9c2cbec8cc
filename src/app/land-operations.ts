import { messageOf } from '../diagnostics/errors.js';
import { type Exported, exportFiles } from '../land/export-files.js';
import { type IngestOptions, ingestNow } from '../land/ingest.js';
import type { Outcome } from '../land/ingest-pass.js';
import type { BatchRecord, FileRecord } from '../land/journal-entries.js';
import { queryLake } from '../land/lake-query.js';
import { revertBatch } from '../land/revert.js';
import { withLedger } from '../land/session.js';
import type { Site } from '../land/site.js';
import { openLakeDatabase } from './lake-database.js';
import { fileSite, fileSites, sitesOf } from './land-sites.js';
import type { Workspace } from './workspace.js';

/** What is committed stands, so a log that is away only delays its events. */
async function publishAudit(site: Site): Promise<void> {
  await site.publishAudit().catch((error) => {
    site.logger.warn(
      { entity: site.entity.name },
      `${messageOf(error)} The audit events go out with the next ingest or worker.`,
    );
  });
}

/** Copies files to Land and processes Land. `tell` hears of each batch and each file that stays. */
export async function ingest(
  workspace: Workspace,
  entity: string,
  options: IngestOptions,
  tell: (outcome: Outcome) => void,
): Promise<void> {
  const site = fileSite(workspace, entity);
  try {
    await ingestNow(site, options, tell);
  } finally {
    if (!options.dryRun) await publishAudit(site);
  }
}

/** Undoes a batch and those after it, and resolves their records. */
export async function revert(
  workspace: Workspace,
  entity: string,
  batch: number,
): Promise<BatchRecord[]> {
  const site = fileSite(workspace, entity);
  return revertBatch(site, batch).finally(() => publishAudit(site));
}

const sitesNamed = (workspace: Workspace, entity: string | undefined): Site[] =>
  entity === undefined ? fileSites(workspace) : [fileSite(workspace, entity)];

/** DIQM, of one entity or of all. */
export async function ledgerFiles(workspace: Workspace, entity?: string): Promise<FileRecord[]> {
  const sites = sitesNamed(workspace, entity);
  const entries = await Promise.all(
    sites.map((site) => withLedger(site, (ledger) => ledger.files())),
  );
  return entries.flat().map(({ record }) => record);
}

/** DPQM, of one entity or of all. */
export async function ledgerBatches(workspace: Workspace, entity?: string): Promise<BatchRecord[]> {
  const sites = sitesNamed(workspace, entity);
  const entries = await Promise.all(
    sites.map((site) => withLedger(site, (ledger) => ledger.batches())),
  );
  return entries.flat().map(({ record }) => record);
}

export const exportEntity = (
  workspace: Workspace,
  entity: string,
  folder: string,
): AsyncGenerator<Exported> => exportFiles(fileSite(workspace, entity), folder);

/** An entity in a bucket is downloaded to be queried, so those that the SQL doesn't name are left out. */
function sitesToQuery(workspace: Workspace, sql: string): Site[] {
  const sites = [...sitesOf(workspace).values()];
  const named = sites.filter(({ entity }) => sql.toLowerCase().includes(entity.name.toLowerCase()));
  return workspace.topology.lake && named.length > 0 ? named : sites;
}

/** The result of one SELECT on the lake, as JSON Lines. */
export async function* query(workspace: Workspace, sql: string): AsyncGenerator<Buffer> {
  const database = await openLakeDatabase(workspace);
  try {
    yield* queryLake(database, sitesToQuery(workspace, sql), sql);
  } finally {
    database.close();
  }
}
