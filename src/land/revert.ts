import { LakeweirError } from '../diagnostics/errors.js';
import type { StageView } from '../lake/stage-view.js';
import { type BatchEntry, type BatchRecord, isoTime } from './journal-entries.js';
import { withSession } from './session.js';
import type { Site } from './site.js';

const before = (view: StageView, { priorSeq }: BatchEntry): StageView =>
  view.at({ stageId: view.cursor.stageId, seq: priorSeq });

async function tooOld(view: StageView, undone: readonly BatchEntry[]): Promise<LakeweirError> {
  const { entity, batch } = undone[0]!.record;
  let remedy = 'Load the right data as a new batch.';
  for (const later of undone.slice(1).reverse()) {
    if (!(await before(view, later).isRestorable())) break;
    remedy = `The earliest batch that can be reverted is ${later.record.batch}.`;
  }
  return new LakeweirError(
    `Entity ${entity}: the rows from before batch ${batch} were removed after the retention. ${remedy}`,
  );
}

/** Undoes a batch and those after it in one new commit, and resolves their records. */
export function revertBatch(site: Site, batch: number): Promise<BatchRecord[]> {
  return withSession(site, { isDryRun: false }, async ({ entity, ledger, stage, clock }) => {
    const [first, ...later] = ledger.batches(batch);
    if (first?.record.batch !== batch) {
      throw new LakeweirError(
        `Entity ${entity.name} has no batch ${batch}. "lakeweir ledger ${entity.name} --batches" lists them.`,
      );
    }
    if (first.record.status === 'reverted') {
      throw new LakeweirError(`Batch ${batch} of ${entity.name} has been reverted already.`);
    }
    const undone = [first, ...later.filter(({ record }) => record.status === 'staged')];
    const view = await stage.view();
    if (!(await before(view, first).isRestorable())) throw await tooOld(view, undone);

    const change = { status: 'reverted', recordedAt: isoTime(clock.now()) } as const;
    const entries = undone.flatMap((each) => [...ledger.filesOfBatch(each.record.batch), each]);
    const journal = entries.map((entry) => ({ ...entry, record: { ...entry.record, ...change } }));
    await stage.revert(before(view, first), journal);
    return undone.map(({ record }) => ({ ...record, ...change }));
  });
}
