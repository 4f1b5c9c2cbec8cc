/** What keeps a batch from Stage before any of its rows is read. No I/O. */
import type { Entity, Mode } from '../topology/entity-schema.js';
import type { Batch } from './batch-plan.js';
import type { BatchRecord, HoldCause } from './journal-entries.js';

export interface Hold {
  readonly cause: HoldCause;
  readonly reason: string;
  /** The file at fault, when the others are held only for being in its batch. */
  readonly culprit?: string;
}

export interface StageHistory {
  readonly lastOverwrite: BatchRecord | undefined;
  /** Of the batches whose rows Stage holds, the one with the latest date. */
  readonly newest: BatchRecord | undefined;
  /** The batch has been held as a second overwrite. Neither time nor a revert answers that. */
  readonly awaitsAnswer: boolean;
}

const HOUR_MS = 3_600_000;

export const isForced = (batch: Batch): boolean => batch.files.some((file) => file.request?.force);

export const isByPerson = (batch: Batch): boolean =>
  batch.files.some((file) => file.request?.byPerson);

function olderDate(entity: Entity, batch: Batch, history: StageHistory): Hold | undefined {
  // Rows without a key replace nothing, so they are late only if a newer snapshot has come.
  const onlyAdds = batch.mode === 'intraday' && entity.key.length === 0;
  const newer = onlyAdds ? history.lastOverwrite : history.newest;
  if (!newer || newer.asOf <= batch.asOf) return undefined;
  return {
    cause: 'older-date',
    reason:
      `${batch.files[0]!.name} is as of ${batch.asOf}, but Stage has data as of ${newer.asOf}, ` +
      `from batch ${newer.batch}. Remove it from Land, or load it with ` +
      `"lakeweir ingest ${entity.name} --force".`,
  };
}

function isSecondOverwrite(batch: Batch, { lastOverwrite }: StageHistory): boolean {
  if (!lastOverwrite) return false;
  const lastMs = Date.parse(lastOverwrite.recordedAt);
  return batch.files.some((file) =>
    file.isDated ? file.asOf === lastOverwrite.asOf : file.changedAtMs < lastMs + HOUR_MS,
  );
}

/** The mode to load a batch in, or why it is held. */
export function judge(entity: Entity, batch: Batch, history: StageHistory): Mode | Hold {
  if (isForced(batch)) return batch.mode;
  const older = olderDate(entity, batch, history);
  if (older) return older;
  if (batch.mode === 'intraday' || isByPerson(batch)) return batch.mode;
  if (!history.awaitsAnswer && !isSecondOverwrite(batch, history)) return batch.mode;
  if (entity.sameDate !== 'hold') return entity.sameDate === 'add' ? 'intraday' : 'end-of-day';
  return {
    cause: 'same-date',
    reason:
      `${batch.files[0]!.name} would be a second overwrite as of ${batch.asOf}. If it is a ` +
      `correction, run "lakeweir ingest ${entity.name}"; if it is a late part, add ` +
      '"--mode intraday". Set sameDate to replace or add to decide for all such files.',
  };
}

export const wouldEmpty = (entity: Entity, batch: Batch): Hold => ({
  cause: 'would-empty',
  reason:
    `${batch.files[0]!.name} has no rows to stage, so it would empty Stage. Remove it from Land, ` +
    `or load it with "lakeweir ingest ${entity.name} --force".`,
});
