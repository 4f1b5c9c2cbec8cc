/** Bringing the files that `ingest` names into Land. */
import { realpath } from 'node:fs/promises';
import { basename } from 'node:path';
import { LakeweirError, UsageError } from '../diagnostics/errors.js';
import { unlessMissing } from '../lake/durable-files.js';
import type { Entity } from '../topology/entity-schema.js';
import { isTaken } from './batch-plan.js';
import { digestOf } from './file-digest.js';
import { inspectFile, isUntouched, type LandFile } from './land-file.js';
import { nameIsTaken } from './screening.js';
import type { Session } from './session.js';

export interface Delivery {
  readonly source: LandFile;
  /** What has the source's name in Land. */
  readonly existing: LandFile | undefined;
  /** That is the source itself, or has its bytes, so nothing needs copying. */
  readonly isThere: boolean;
}

export async function inspectSources(
  entity: Entity,
  paths: readonly string[],
): Promise<LandFile[]> {
  const sources = new Map<string, LandFile>();
  for (const path of paths) {
    const name = basename(path);
    const source = await inspectFile(name, (await unlessMissing(realpath(path))) ?? path);
    if (!source) throw new LakeweirError(`There is no file ${path}.`);
    if (source.oddity)
      throw new LakeweirError(`${path} is not a plain file. Name each file to load.`);
    if (!isTaken(entity, name)) {
      throw new LakeweirError(
        `${path} is named like a temporary file, so Land ignores it. Rename it.`,
      );
    }
    if (sources.has(name) && sources.get(name)!.path !== source.path) {
      throw new UsageError(`Two of the files are named ${name}. Rename one.`);
    }
    sources.set(name, source);
  }
  return [...sources.values()];
}

/** A file in Land gives up its name only if it has had its turn, so that none is passed over. */
function checkReplaceable(
  { entity, ledger }: Session,
  existing: LandFile,
  isPending: boolean,
): void {
  if (isPending) return;
  const taken = ledger.lastTaken(existing.name);
  if (taken?.identity !== existing.identity) {
    throw new LakeweirError(
      `Land already has another ${existing.name}, which has not been processed. Run ` +
        `"lakeweir ingest ${entity.name}" first, or rename the new file.`,
    );
  }
  if (taken.record.status === 'staged' && entity.identifyBy === 'name') {
    throw new LakeweirError(nameIsTaken(taken, false).reason);
  }
}

async function hasSameBytes(
  { folder }: Session,
  inLand: LandFile,
  source: LandFile,
): Promise<boolean> {
  await folder.fetch([inLand]);
  return (await digestOf(inLand)) === (await digestOf(source));
}

export async function planDeliveries(
  session: Session,
  sources: readonly LandFile[],
): Promise<Delivery[]> {
  const pending = session.ledger.pendingFiles();
  const deliveries: Delivery[] = [];
  for (const source of sources) {
    const existing = await session.folder.find(source.name);
    const isThere =
      existing?.bytes === source.bytes &&
      !existing.oddity &&
      (existing.identity === source.identity || (await hasSameBytes(session, existing, source)));
    if (existing && !isThere) {
      checkReplaceable(session, existing, pending.get(source.name)?.identity === existing.identity);
    }
    deliveries.push({ source, existing, isThere });
  }
  return deliveries;
}

/** Copies a file to where no watcher sees it, until `finishDelivery`, and resolves the copy's identity. */
export async function copyOutOfSight({ folder }: Session, source: LandFile): Promise<string> {
  const identity = await folder.copyIn(source);
  if (!isUntouched(source, await inspectFile(source.name, source.path))) {
    throw new LakeweirError(
      `${source.path} changed while it was copied. Try again when it is finished.`,
    );
  }
  return identity;
}
