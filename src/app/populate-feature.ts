import { LakeweirError } from '../diagnostics/errors.js';
import { type LocalTableStatus, statusOf } from '../populate/status.js';
import type { Feature } from './feature.js';
import { siteOf } from './local-table-sites.js';
import type { Workspace } from './workspace.js';

export async function localTableStatus(
  workspace: Workspace,
  name: string,
): Promise<LocalTableStatus> {
  return statusOf(siteOf(workspace, name));
}

export const populateFeature: Feature = {
  async pipelines(workspace) {
    return (await import('./populate-pipelines.js')).populatePipelines(workspace);
  },

  /** A table in trouble says so in its row, and doesn't hide the others. */
  async status(workspace) {
    const rows: object[] = [];
    for (const { name, source } of workspace.topology.localTables.values()) {
      const status = await localTableStatus(workspace, name).catch((error) => {
        if (!(error instanceof LakeweirError)) throw error;
        return { localTable: name, source, problem: error.message };
      });
      rows.push({ kind: 'localTable', ...status });
    }
    return rows;
  },
};
