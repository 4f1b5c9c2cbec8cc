import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { PAIRS, pairsWith } from '../monitor/scenario.js';
import { Project } from '../support/project.js';

const LAND = '.lakeweir/lake/SDL/Land/stock';

/** As after `| head`, nobody reads what the command prints. */
async function codeUnread(project: Project, ...args: string[]): Promise<number | null> {
  const { process, outcome } = project.start(args);
  process.stdout!.destroy();
  return (await outcome).code;
}

test('a listing ends quietly, and a diff still says that something differs', async () => {
  const project = new Project(PAIRS);
  await project.ok(['write', 't'], '{"k":"x","a":1}\n{"k":"x","b":2}\n');
  await project.ok(['run', '--drain']);
  project.file('other.yaml', stringify({ name: 'other', ...pairsWith({}, { watch: ['a'] }) }));
  expect(await codeUnread(project, 'read', 'tuples.m', '--follow')).toBe(0);
  expect(await codeUnread(project, 'replay', 'm', '--diff')).toBe(0);
  expect(await codeUnread(project, 'replay', 'm', '--diff', '--with', 'other.yaml')).toBe(1);
});

test('work goes on to its end, and to its exit code', async () => {
  const stock = { mode: 'intraday', settle: '0s', columns: { qty: 'int' } };
  const project = new Project({ entities: { stock } });
  mkdirSync(join(project.folder, LAND), { recursive: true });
  for (const [day, qty] of ['1', '2', 'many'].entries())
    project.file(`${LAND}/stock_2026-01-0${day + 1}.csv`, `qty\n${qty}\n`);
  expect(await codeUnread(project, 'ingest', 'stock', '--json')).toBe(1);
  expect(await project.json('query', 'SELECT sum(qty) AS qty FROM stock')).toEqual([{ qty: 3 }]);
});
