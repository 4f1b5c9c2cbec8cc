import { type FoundRun, RunFolder } from './run-folder.js';
import { type Site, withStore } from './site.js';
import type { TableStore } from './table-store.js';

const CUT_SHORT = 'Its process or its connection ended before it committed. Run it again.';

export const deadRuns = async (site: Site): Promise<FoundRun[]> =>
  (await RunFolder.findAll(site.folder)).filter(({ isAlive }) => !isAlive);

/** Publishes how dead runs ended. The caller holds the table's lock, so none of them can commit. */
export async function settleDeadRuns(site: Site, store: TableStore): Promise<void> {
  for (const { folder, running } of await deadRuns(site)) {
    if (await store.findRun(running.id)) await site.events.relay(store);
    // A request is delivered again, and ends then.
    else if (running.requestedBy !== 'request') await site.events.failed(running, CUT_SHORT);
    await folder.remove();
  }
}

/** Publishes whatever a crash left unpublished. */
export async function recover(site: Site, signal: AbortSignal): Promise<void> {
  const hasDeadRuns = (await deadRuns(site)).length > 0;
  await withStore(site, hasDeadRuns ? 'write' : 'read', async (store) => {
    if (await store.lastRun()) await site.events.relay(store);
    if (!hasDeadRuns) return;
    await store.begin(site.clock, signal);
    await settleDeadRuns(site, store);
  });
}
