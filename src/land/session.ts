import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { LakeweirError, messageOf } from '../diagnostics/errors.js';
import { type DuckDb, withDuckDb } from '../duckdb/duckdb.js';
import { CommitLog } from '../lake/commit-log.js';
import { scratchFolderOf } from '../lake/lake-folders.js';
import { Stage } from '../lake/stage.js';
import type { Storage } from '../lake/storage.js';
import { TrialStorage } from '../lake/trial-storage.js';
import { Ledger } from './ledger.js';
import type { Site } from './site.js';

/** A site, opened by the one process that may change it now. */
export interface Session extends Site {
  readonly ledger: Ledger;
  readonly stage: Stage;
  readonly database: DuckDb;
  readonly scratchFolder: string;
  /** Commits go to a scratch folder, and no file moves. */
  readonly isDryRun: boolean;
}

const LOCK_POLL_MS = 25;
const LOCK_NOTICE_MS = 2000;

/** Node, DuckDB and SQLite each say it in their own way, and none says what to do. */
function explainFullDisk({ entity, dataFolder }: Site, cause: unknown): never {
  if (!/no space left on device|disk is full/i.test(messageOf(cause))) throw cause;
  throw new LakeweirError(
    `Entity ${entity.name}: there is no space left on the disk of ${dataFolder}. ` +
      'Nothing is lost. Free some space, and the next ingest or worker goes on from here.',
    { cause },
  );
}

/** Commits fence each other without this. The lock keeps two processes from moving one file. */
export async function withEntityLock<Result>(
  site: Site,
  work: () => Promise<Result>,
): Promise<Result> {
  const { entity, clock, logger, stop } = site;
  for (let waitedMs = 0; !stop?.aborted; waitedMs += LOCK_POLL_MS) {
    const release = await site.tryLock();
    if (release)
      return work()
        .catch((error) => explainFullDisk(site, error))
        .finally(release);
    if (waitedMs === LOCK_NOTICE_MS) {
      logger.info({ entity: entity.name }, 'Waiting for another process to finish with the entity');
    }
    await clock.sleep(LOCK_POLL_MS, stop);
  }
  throw new LakeweirError(`Stopped while waiting for entity ${entity.name}.`);
}

async function withIndex<Result>(
  storage: Storage,
  path: string | undefined,
  work: (ledger: Ledger) => Result | Promise<Result>,
): Promise<Result> {
  const ledger = new Ledger(new CommitLog(storage), path);
  try {
    await ledger.catchUp();
    return await work(ledger);
  } finally {
    ledger.close();
  }
}

const indexPath = ({ dataFolder, entity }: Site): string =>
  join(dataFolder, 'cache', `ledger-${entity.name}.db`);

/** Needs no lock, and works whatever has become of the metamodel. */
export const withLedger = <Result>(
  site: Site,
  work: (ledger: Ledger) => Result | Promise<Result>,
): Promise<Result> => withIndex(site.storage, indexPath(site), work);

/** Ends a batch: its files go to Ingested if the ledger has them, and else back to Land. */
export async function releaseClaims({
  folder,
  ledger,
}: Pick<Session, 'folder' | 'ledger'>): Promise<void> {
  await ledger.catchUp();
  const lastBatch = ledger.lastBatch()?.record.batch;
  await folder.releaseClaims(({ name, identity }) => {
    const taken = ledger.lastTaken(name);
    const isStaged = taken?.record.status === 'staged' && taken.record.batch === lastBatch;
    return (isStaged && taken.identity === identity && taken.record.archivedAs) || undefined;
  });
}

/** Takes the entity's lock and, unless it is a dry run, finishes whatever a crash left undone. */
export function withSession<Result>(
  site: Site,
  { isDryRun }: { isDryRun: boolean },
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const { dataFolder, entity, folder, zone, clock } = site;
  const scratchFolder = scratchFolderOf(dataFolder, entity.name);
  const clearScratch = (): Promise<void> => rm(scratchFolder, { recursive: true, force: true });
  const storage = isDryRun
    ? new TrialStorage(site.storage, join(scratchFolder, 'stage'))
    : site.storage;

  return withEntityLock(site, async () => {
    // First, so that a full disk has room for the rest.
    await clearScratch();
    await storage.discardUnfinishedWrites();
    return withIndex(storage, isDryRun ? undefined : indexPath(site), async (ledger) => {
      if (!isDryRun) {
        await releaseClaims({ folder, ledger });
        await folder.finishDelivery();
      }
      return withDuckDb({ timezone: zone.name, spillFolder: scratchFolder }, async (database) => {
        const stage = new Stage({ shape: entity, storage, database, clock });
        await stage.view();
        return work({ ...site, storage, ledger, stage, database, scratchFolder, isDryRun });
      });
    }).finally(clearScratch);
  });
}
