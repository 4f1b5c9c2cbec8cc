/** Land for someone who has no terminal: what lies there, getting files in and out, and settling those that are held. */
import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { LakeweirError, UsageError } from '../diagnostics/errors.js';
import { quoted } from '../diagnostics/wording.js';
import { isTaken } from '../land/batch-plan.js';
import { digestOf } from '../land/file-digest.js';
import { compareNames } from '../land/file-names.js';
import type { IngestOptions } from '../land/ingest.js';
import type { Outcome } from '../land/ingest-pass.js';
import { isoTime } from '../land/journal-entries.js';
import { inspectFile, type LandFile } from '../land/land-file.js';
import { withEntityLock, withLedger } from '../land/session.js';
import type { Site } from '../land/site.js';
import { ingest } from './land-operations.js';
import { fileSite } from './land-sites.js';
import type { IngestResult, LandReport } from './reports.js';
import { checkFileName, discardUpload, uploadPath } from './uploads.js';
import type { Workspace } from './workspace.js';

const PAGE_ROWS = 50;
const MAX_LISTED_IN_LAND = 200;

const namesInLand = async ({ folder, entity }: Site): Promise<string[]> =>
  (await folder.names()).filter((name) => isTaken(entity, name));

export async function countLand(
  workspace: Workspace,
  entity: string,
): Promise<{ files: number; held: number }> {
  const site = fileSite(workspace, entity);
  const names = await namesInLand(site);
  if (names.length === 0) return { files: 0, held: 0 };
  const pending = await withLedger(site, (ledger) => ledger.pendingFiles());
  const held = names.filter((name) => pending.get(name)?.record.status === 'held');
  return { files: names.length, held: held.length };
}

/** Held files come first. The ledger's pages count from 0, newest first. */
export async function describeLand(
  workspace: Workspace,
  entity: string,
  page: number,
): Promise<LandReport> {
  const site = fileSite(workspace, entity);
  const names = await namesInLand(site);
  return withLedger(site, async (ledger) => {
    const pending = ledger.pendingFiles();
    const rank = (name: string): number => Number(pending.get(name)?.record.status !== 'held');
    const listed = names
      .sort((one, other) => rank(one) - rank(other) || compareNames(one, other))
      .slice(0, MAX_LISTED_IN_LAND);
    const found = await Promise.all(listed.map((name) => site.folder.find(name)));
    const describe = ({
      name,
      bytes,
      identity,
      changedAtMs,
    }: LandFile): LandReport['inLand'][0] => {
      const entry = [pending.get(name), ledger.lastTaken(name)].find(
        (each) => each?.identity === identity,
      );
      const { status = 'new', reason = null } = entry?.record ?? {};
      const landedAt = isoTime(changedAtMs);
      return { file: name, bytes, landedAt, status, cause: entry?.cause ?? null, reason };
    };
    const { files, batches } = ledger.latest(PAGE_ROWS + 1, page * PAGE_ROWS);
    return {
      inLandCount: names.length,
      inLand: found.filter((file) => file !== undefined).map(describe),
      files: files.slice(0, PAGE_ROWS).map(({ record }) => record),
      batches: batches.slice(0, PAGE_ROWS).map(({ record }) => record),
      hasMore: { files: files.length > PAGE_ROWS, batches: batches.length > PAGE_ROWS },
    };
  });
}

async function withScratch<Result>(
  { dataFolder }: Workspace,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  const folder = join(dataFolder, 'tmp', `copy-${randomUUID()}`);
  await mkdir(folder, { recursive: true });
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

const notInLand = (name: string): UsageError =>
  new UsageError(`Land has no file ${quoted(name)}. It may have been processed meanwhile.`);

async function copyFromLand(site: Site, name: string, folder: string): Promise<string> {
  checkFileName(name);
  const copy = join(folder, name);
  if (await site.folder.copyOut(name, null, copy)) return copy;
  throw notInLand(name);
}

/** Lends a copy of a file in Land or, with a batch, of the one that was staged, checked against the ledger. */
export function withOriginal(
  workspace: Workspace,
  entity: string,
  { file, batch }: { readonly file: string; readonly batch?: number | undefined },
  use: (path: string) => Promise<void>,
): Promise<void> {
  const site = fileSite(workspace, entity);
  checkFileName(file);
  return withScratch(workspace, async (folder) => {
    if (batch === undefined) return use(await copyFromLand(site, file, folder));
    const entries = await withLedger(site, (ledger) => ledger.filesOfBatch(batch));
    const record = entries.find((entry) => entry.record.file === file)?.record;
    if (!record) throw new UsageError(`Batch ${batch} has no file ${quoted(file)}.`);
    const copy = join(folder, file);
    if (!(await site.folder.copyOut(file, record.archivedAs, copy)))
      throw new LakeweirError(`${quoted(file)} is gone from Ingested.`);
    if ((await digestOf((await inspectFile(file, copy))!)) !== record.sha256)
      throw new LakeweirError(`${quoted(file)} has changed since it was staged.`);
    return use(copy);
  });
}

async function ingested(
  workspace: Workspace,
  entity: string,
  options: IngestOptions,
): Promise<IngestResult> {
  const outcomes: Outcome[] = [];
  await ingest(workspace, entity, options, (outcome) => outcomes.push(outcome));
  return {
    batches: outcomes.flatMap((each) => ('batch' in each ? [each.batch.record] : [])),
    kept: outcomes.flatMap((each) => ('file' in each ? [each.file] : [])),
  };
}

/** Moves uploads into Land and processes Land. The guards hold as they do for the watcher. */
export async function ingestUploads(
  workspace: Workspace,
  entity: string,
  uploads: readonly string[],
): Promise<IngestResult> {
  try {
    const files = await Promise.all(uploads.map((id) => uploadPath(workspace, id)));
    return await ingested(workspace, entity, { files, guarded: true });
  } finally {
    for (const id of uploads) await discardUpload(workspace, id);
  }
}

/** A person's answer for some files in Land. The others stay as they are. */
export function settleFiles(
  workspace: Workspace,
  entity: string,
  names: readonly string[],
  answer: Pick<IngestOptions, 'asOf' | 'mode' | 'force'>,
): Promise<IngestResult> {
  const site = fileSite(workspace, entity);
  return withScratch(workspace, async (folder) => {
    const files: string[] = [];
    // `ingest` takes paths, and Land may be a bucket.
    for (const name of names) files.push(await copyFromLand(site, name, folder));
    return ingested(workspace, entity, { ...answer, files });
  });
}

/** Moves files to Land's `.replaced` folder, so none is lost, and processes what is left. */
export async function withdrawFiles(
  workspace: Workspace,
  entity: string,
  names: readonly string[],
): Promise<IngestResult> {
  const site = fileSite(workspace, entity);
  names.forEach(checkFileName);
  await withEntityLock(site, async () => {
    const files: LandFile[] = [];
    for (const name of new Set(names)) {
      const file = isTaken(site.entity, name) && (await site.folder.find(name));
      if (!file) throw notInLand(name);
      files.push(file);
    }
    for (const file of files) await site.folder.setAside(file);
  });
  return ingested(workspace, entity, { guarded: true });
}
