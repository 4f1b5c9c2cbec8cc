/** Which files make which batch, and whether a batch is whole. No I/O. */
import { Cron } from 'croner';
import { counted } from '../diagnostics/wording.js';
import type { TimeZone } from '../time/time-zone.js';
import type { CompleteWhen, Entity, Mode } from '../topology/entity-schema.js';
import { compareNames, isTemporaryName, matchesPattern } from './file-names.js';
import type { LandFile } from './land-file.js';
import type { Request } from './requests.js';

export interface Arrival extends LandFile {
  /** Nobody is still writing it. */
  readonly isFinished: boolean;
  readonly request?: Request | undefined;
}

export interface DatedFile extends Arrival {
  readonly asOf: string;
  /** False when `asOf` is only the day on which the file was found. */
  readonly isDated: boolean;
}

export interface Batch {
  readonly asOf: string;
  readonly mode: Mode;
  /** In natural order. */
  readonly files: readonly DatedFile[];
  readonly completeWhen: CompleteWhen | undefined;
  /** The marker files that say that it is whole. */
  readonly markers: readonly DatedFile[];
}

export const isMarker = (entity: Entity, name: string): boolean =>
  [entity, ...entity.files].some(
    ({ completeWhen }) => completeWhen?.marker && matchesPattern(name, completeWhen.marker),
  );

/** Whether a name in Land is Lakeweir's to deal with. A marker may be named `.done`. */
export const isTaken = (entity: Entity, name: string): boolean =>
  !isTemporaryName(name) || isMarker(entity, name);

/** The entity's `completeWhen` is for files of its own mode: changes don't wait for a snapshot's parts. */
function treatmentOf(entity: Entity, file: Arrival): Pick<Batch, 'mode' | 'completeWhen'> {
  const rule = entity.files.find(({ match }) => matchesPattern(file.name, match));
  const mode = file.request?.mode ?? rule?.mode ?? entity.mode;
  const ofMode = [rule, entity].filter((each) => (each?.mode ?? entity.mode) === mode);
  return { mode, completeWhen: ofMode.find((each) => each?.completeWhen)?.completeWhen };
}

/** Oldest date first, and a date's snapshot before its changes. */
export function planBatches(entity: Entity, files: readonly DatedFile[]): Batch[] {
  const markers = files.filter((file) => file.isFinished && isMarker(entity, file.name));
  const batches = new Map<string, Omit<Batch, 'markers'> & { files: DatedFile[] }>();
  for (const file of files.toSorted((one, other) => compareNames(one.name, other.name))) {
    if (isMarker(entity, file.name)) continue;
    const treatment = treatmentOf(entity, file);
    const key = `${file.asOf} ${treatment.mode}`;
    const batch = batches.get(key) ?? { asOf: file.asOf, ...treatment, files: [] };
    batch.files.push(file);
    batches.set(key, batch);
  }
  return [...batches.keys()].sort().map((key) => {
    const batch = batches.get(key)!;
    const pattern = batch.completeWhen?.marker;
    const completes = (marker: DatedFile): boolean =>
      pattern !== undefined &&
      matchesPattern(marker.name, pattern) &&
      (!marker.isDated || marker.asOf === batch.asOf);
    return { ...batch, markers: markers.filter(completes) };
  });
}

/** Why a batch must wait for the rest of its delivery, if it must. */
export function reasonToWait(batch: Batch, zone: TimeZone, nowMs: number): string | undefined {
  const { marker, parts, cron } = batch.completeWhen ?? {};
  const waits = `The batch of ${batch.asOf} waits for`;
  if (marker && batch.markers.length === 0) return `${waits} a marker file named ${marker}.`;
  if (parts && batch.files.length < parts) return `${waits} ${counted(parts, 'part')} in all.`;
  if (!cron) return undefined;
  const firstMs = batch.files.reduce((least, file) => Math.min(least, file.changedAtMs), Infinity);
  const due = new Cron(cron, { timezone: zone.name }).nextRun(new Date(firstMs));
  if (due && due.getTime() <= nowMs) return undefined;
  return `${waits} its schedule, ${due ? `at ${due.toISOString()}` : 'which has no next time'}.`;
}
