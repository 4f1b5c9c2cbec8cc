/** The two ways into a pass over Land: a person's `ingest`, and a worker acting on `land` events. */
import { messageOf } from '../diagnostics/errors.js';
import { type Arrival, isTaken } from './batch-plan.js';
import { copyOutOfSight, inspectSources, planDeliveries } from './delivery.js';
import { IngestPass, type Outcome } from './ingest-pass.js';
import { isUntouched, type LandFile } from './land-file.js';
import { type Request, renewRequest, requestFor } from './requests.js';
import { type Session, withSession } from './session.js';
import type { Site } from './site.js';

export interface IngestOptions extends Pick<Request, 'asOf' | 'mode' | 'force'> {
  /** Files to copy to Land first. The other options are for these or, without any, for all in Land. */
  readonly files?: readonly string[] | undefined;
  readonly dryRun?: boolean | undefined;
  /** It is no answer to whether a second overwrite is meant, so such a file is held. */
  readonly guarded?: boolean | undefined;
}

/** How long a file must still stay unchanged. Files are stamped by the real clock, not by ours. */
export const unsettledMs = ({ entity }: Site, file: LandFile): number =>
  Math.min(entity.settle, Math.max(file.changedAtMs + entity.settle - Date.now(), 0));

const listLand = ({ folder, entity }: Session): Promise<LandFile[]> =>
  folder.list((name) => isTaken(entity, name));

/** A failure here costs only space, until the next sweep. */
export async function sweep(
  session: Pick<Session, 'stage' | 'entity' | 'logger' | 'readers'>,
): Promise<void> {
  const { stage, entity, logger } = session;
  try {
    const unknown = [{ stageId: '', seq: 0 }];
    const readers = (await stage.hasExpiredFiles(entity.retention))
      ? await session.readers()
      : unknown;
    await stage.sweep({ retentionMs: entity.retention, readers });
  } catch (error) {
    logger.warn({ entity: entity.name }, `Replaced files were not removed: ${messageOf(error)}`);
  }
}

/**
 * Puts the sources in Land with their requests. The requests are saved first and the files appear
 * together, so after a crash a worker finds none of them, or all with their options.
 */
async function deliver(
  session: Session,
  sources: readonly LandFile[],
  given: Omit<Request, 'identity'>,
  requests: Map<string, Request>,
): Promise<LandFile[]> {
  const { folder, isDryRun } = session;
  const deliveries = await planDeliveries(session, sources);
  const copies = deliveries.filter(({ isThere }) => !isThere);
  const isCopying = !isDryRun && copies.length > 0;
  try {
    for (const { source, existing, isThere } of deliveries) {
      const identity = isThere
        ? existing!.identity
        : isCopying
          ? await copyOutOfSight(session, source)
          : source.identity;
      const isCopied = source.identity !== existing?.identity;
      requests.set(source.name, { ...given, identity, isNamed: true, isCopied });
    }
    if (isDryRun) return copies.map(({ source }) => source);
    await session.requests.write(requests);
    for (const { existing } of copies) if (existing) await folder.setAside(existing);
    await folder.finishDelivery({ isWhole: isCopying });
    return [];
  } catch (error) {
    if (isCopying) await folder.finishDelivery();
    throw error;
  }
}

/** Waits once for Land's young files to settle. Those that change meanwhile are unfinished. */
async function settledFiles(
  session: Session,
  isCopied: (file: LandFile) => boolean,
): Promise<(LandFile & { isFinished: boolean })[]> {
  const first = await listLand(session);
  const waitMs = first.reduce(
    (longest, file) => Math.max(longest, isCopied(file) ? 0 : unsettledMs(session, file)),
    0,
  );
  if (waitMs === 0) return first.map((file) => ({ ...file, isFinished: true }));
  await session.clock.sleep(waitMs);
  const before = new Map(first.map((file) => [file.name, file]));
  const now = await listLand(session);
  return now.map((file) => ({ ...file, isFinished: isUntouched(file, before.get(file.name)) }));
}

/** Copies files to Land, then processes Land. */
export async function ingestNow(
  site: Site,
  { files: paths = [], dryRun = false, asOf, mode, force, guarded }: IngestOptions,
  tell: (outcome: Outcome) => void,
): Promise<void> {
  const { entity } = site;
  const sources = await inspectSources(entity, paths);
  const given = { asOf, mode, force, byPerson: guarded ? undefined : true };
  await withSession(site, { isDryRun: dryRun }, async (session) => {
    const requests = await session.requests.read();
    const uncopied = sources.length > 0 ? await deliver(session, sources, given, requests) : [];
    const inLand = await settledFiles(session, (file) => {
      const request = requestFor(entity, file, requests.get(file.name));
      return request?.isCopied === true;
    });
    const asIfCopied = uncopied.map((file) => ({ ...file, isFinished: true }));
    const files = new Map([...inLand, ...asIfCopied].map((file) => [file.name, file]));
    const arrivals = [...files.values()].map((file): Arrival => {
      const earlier = requests.get(file.name);
      const request = renewRequest(entity, file, earlier, sources.length > 0 ? {} : given);
      requests.set(file.name, request);
      return { ...file, request };
    });
    if (!dryRun) await session.requests.write(requests);
    await new IngestPass(session, tell).run(arrivals);
    if (!dryRun) await sweep(session);
  });
}

/** Processes the files that have been announced. Any other may yet get an event with its date. */
export function ingestAnnounced(site: Site, tell: (outcome: Outcome) => void): Promise<void> {
  return withSession(site, { isDryRun: false }, async (session) => {
    const requests = await session.requests.read();
    const arrivals = (await listLand(session)).map((file): Arrival => {
      const request = requestFor(site.entity, file, requests.get(file.name));
      const isSettled = request?.isCopied === true || unsettledMs(site, file) === 0;
      return { ...file, request, isFinished: request?.identity === file.identity && isSettled };
    });
    await new IngestPass(session, tell).run(arrivals);
    await sweep(session);
  });
}
