import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import { UsageError } from '../diagnostics/errors.js';
import { digestOf } from './file-digest.js';
import type { FileRecord } from './journal-entries.js';
import type { Land } from './land.js';
import { inspectFile } from './land-file.js';
import { releaseClaims, withEntityLock, withLedger } from './session.js';
import type { Site } from './site.js';

export interface Exported
  extends Pick<FileRecord, 'file' | 'batch' | 'status' | 'asOf' | 'sha256'> {
  /** Where it is now; null when it could not be exported. */
  readonly path: string | null;
  readonly reason: string | null;
}

/** Copies a file if it has the recorded bytes, and never over another. Resolves what stopped it. */
async function copyChecked(
  land: Land,
  { file, archivedAs, sha256 }: FileRecord,
  to: string,
): Promise<string | null> {
  const existing = await inspectFile('', to);
  if (existing) {
    const isSame = !existing.oddity && (await digestOf(existing)) === sha256;
    return isSame ? null : `${to} exists, with other content.`;
  }
  const from = archivedAs === null ? `${land.path}/${file}` : `${land.ingestedPath}/${archivedAs}`;
  const draft = join(dirname(to), `.export-${process.pid}.tmp`);
  await mkdir(dirname(to), { recursive: true });
  try {
    if (!(await land.copyOut(file, archivedAs, draft))) return `${from} is gone.`;
    if ((await digestOf((await inspectFile(file, draft))!)) !== sha256) {
      return `${from} has changed since it was staged.`;
    }
    await rename(draft, to);
    return null;
  } finally {
    await rm(draft, { force: true });
  }
}

/**
 * Copies every file that a batch took, checked against the ledger. Where a name was used more than
 * once, the later files go into `batch-N`; reverted ones go into `reverted/batch-N`.
 */
export async function* exportFiles(site: Site, targetFolder: string): AsyncGenerator<Exported> {
  const lake = resolve(site.dataFolder, 'lake');
  if (`${resolve(targetFolder)}${sep}`.startsWith(lake + sep)) {
    throw new UsageError(`${targetFolder} is inside the lake. Export to a folder outside ${lake}.`);
  }
  const { folder } = site;
  const entries = await withEntityLock(site, () =>
    withLedger(site, async (ledger) => {
      await releaseClaims({ folder, ledger });
      return ledger.files();
    }),
  );
  await mkdir(targetFolder, { recursive: true });
  const used = new Set<string>();
  for (const { record } of entries) {
    const { file, batch, status, asOf, sha256 } = record;
    if (batch === null) continue;
    const ofBatch = join(status === 'reverted' ? 'reverted' : '', `batch-${batch}`, file);
    const place = status === 'staged' && !used.has(file) ? file : ofBatch;
    used.add(place);
    const to = join(targetFolder, place);
    const reason = await copyChecked(folder, record, to);
    yield { file, batch, status, asOf, sha256, path: reason === null ? to : null, reason };
  }
}
