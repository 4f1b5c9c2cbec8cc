import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Project } from '../support/project.js';
import { filesUnder } from './lake-project.js';

interface Case {
  readonly name: string;
  readonly entity: { readonly columns: object };
  readonly steps: readonly {
    readonly files: Record<string, string | { base64: string }>;
    readonly held?: readonly string[];
  }[];
  readonly rows: readonly object[];
  readonly staged?: number;
}

const cases: Case[] = JSON.parse(
  readFileSync(new URL('../cases/land.json', import.meta.url), 'utf8'),
);
const unordered = (rows: readonly object[]): string[] =>
  rows.map((row) => JSON.stringify(row)).sort();

test.each(cases)('$name', async ({ entity, steps, rows, staged }) => {
  const project = new Project({ entities: { stock: entity } });
  const inLand = (): string[] =>
    Object.keys(filesUnder(`${project.folder}/.lakeweir/lake/SDL/Land/stock`));
  for (const { files, held } of steps) {
    for (const [name, content] of Object.entries(files)) {
      project.file(
        name,
        typeof content === 'string' ? content : Buffer.from(content.base64, 'base64'),
      );
    }
    const { code, stderr } = await project.run(['ingest', 'stock', ...Object.keys(files)]);
    if (!held) expect(stderr).toBe('');
    for (const words of held ?? []) expect(stderr).toContain(words);
    expect(code).toBe(held ? 1 : 0);
    expect(inLand()).toEqual(held ? Object.keys(files) : []);
  }
  const found = await project.json('query', `SELECT ${Object.keys(entity.columns)} FROM stock`);
  expect(unordered(found)).toEqual(unordered(rows));
  if (staged === undefined) return;
  expect(await project.json('query', 'SELECT count(*) AS staged FROM stage.stock')).toEqual([
    { staged },
  ]);
});
