import { sqlName } from '../../duckdb/sql-text.js';
import { findMonitor, listPending } from '../monitor-feature.js';
import { readTopic } from '../read-topic.js';
import type { Workspace } from '../workspace.js';
import type { Result } from './compare-rows.js';

async function linesOf(pages: AsyncIterable<Buffer>): Promise<string[]> {
  const all: Buffer[] = [];
  for await (const page of pages) all.push(page);
  return Buffer.concat(all).toString().split('\n').slice(0, -1);
}

/** What an `expect` step can name, in one test. */
export class Results {
  readonly #workspace: Workspace;
  /** By topic, how many of its rows earlier steps have seen. */
  readonly #seen = new Map<string, number>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** A topic's rows since the last look, or all of a table's. */
  async read(target: string): Promise<Result> {
    const workspace = this.#workspace;
    const [kind, name = ''] = target.split('.');
    switch (kind) {
      case 'dead-letters':
        return {
          lines: await this.#newLines(target),
          columns: [],
          isOrdered: true,
          byPhrase: 'reason',
        };
      case 'entities': {
        const { query } = await import('../land-operations.js');
        const lines = await linesOf(query(workspace, `FROM ${sqlName(name)}`));
        return { lines, columns: workspace.topology.entities.get(name)!.columns, isOrdered: false };
      }
      case 'localTables': {
        const { viewLocalTable } = await import('../local-tables.js');
        const { jsonLines } = await import('../../populate/view-text.js');
        return viewLocalTable(workspace, name, {}, async (view) => ({
          lines: await linesOf(jsonLines(view)),
          columns: view.columns,
          isOrdered: false,
        }));
      }
      default: {
        const [{ columns }] = findMonitor(workspace.topology, name);
        if (kind !== 'pending')
          return { lines: await this.#newLines(target), columns, isOrdered: true };
        return { lines: await linesOf(listPending(workspace, name)), columns, isOrdered: false };
      }
    }
  }

  async #newLines(topic: string): Promise<string[]> {
    const lines = await linesOf(readTopic(this.#workspace, topic));
    const fresh = lines.slice(this.#seen.get(topic));
    this.#seen.set(topic, lines.length);
    return fresh;
  }
}
