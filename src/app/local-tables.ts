/** What every front end can do with a local table. Each works whether or not a worker runs. */
import { randomUUID } from 'node:crypto';
import { type ClearPreview, type ClearRequest, clear, previewClear } from '../populate/clear.js';
import { type PopulateRequest, populate } from '../populate/populate.js';
import { lastInsertedAt, type Run } from '../populate/run-record.js';
import type { RunOptions } from '../populate/table-run.js';
import { type TableView, withView } from '../populate/view.js';
import type { ViewQuery } from '../populate/view-query.js';
import { siteOf } from './local-table-sites.js';
import type { Workspace } from './workspace.js';

export interface RunResult {
  readonly localTable: string;
  readonly requestId: string;
  readonly inserted: number;
  readonly removed: number;
  readonly upTo: number;
  readonly lastInsertedAt: string;
  readonly paused: boolean;
}

/** A caller that may repeat itself passes an id, which is applied once. */
type Asking = RunOptions & { readonly id?: string | undefined };

const resultOf = (localTable: string, { id, inserted, removed, top, paused }: Run): RunResult => ({
  localTable,
  requestId: id,
  inserted,
  removed,
  upTo: top?.cursor.seq ?? 0,
  lastInsertedAt: lastInsertedAt(top),
  paused,
});

export async function populateLocalTable(
  workspace: Workspace,
  name: string,
  options: Asking & Pick<PopulateRequest, 'upTo' | 'rebuild'> = {},
): Promise<RunResult> {
  const { id = randomUUID(), upTo, rebuild } = options;
  const request = { id, requestedBy: 'user', upTo, rebuild } as const;
  return resultOf(name, (await populate(siteOf(workspace, name), request, options))!);
}

export async function previewLocalTableClear(
  workspace: Workspace,
  name: string,
  after: string,
): Promise<ClearPreview> {
  return previewClear(siteOf(workspace, name), after);
}

export async function clearLocalTable(
  workspace: Workspace,
  name: string,
  options: Asking & Pick<ClearRequest, 'after' | 'version'>,
): Promise<RunResult> {
  const { id = randomUUID(), after, version } = options;
  const request = { id, requestedBy: 'user', after, version } as const;
  return resultOf(name, await clear(siteOf(workspace, name), request, options));
}

/** `jsonLines` and `csvLines` print the view. */
export async function viewLocalTable<Result>(
  workspace: Workspace,
  name: string,
  query: ViewQuery,
  use: (view: TableView) => Promise<Result>,
): Promise<Result> {
  return withView(siteOf(workspace, name), workspace.topology.timezone, query, use);
}
