import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/project.js';
import { pairsWith } from './fast-project.js';

const yamlBlocks = (page: string): string[] =>
  [
    ...readFileSync(join(import.meta.dirname, '../../docs', page), 'utf8').matchAll(
      /```yaml\n(.*?)```/gs,
    ),
  ].map((match) => match[1]!);

test("the manual's tests pass, with no variable set and nothing left behind", async () => {
  const project = new Project();
  const [topology, ...files] = yamlBlocks('topology-tests.md');
  project.file('lakeweir.yaml', topology!);
  for (const [index, text] of files.entries()) project.file(`${index}.test.yaml`, text);
  expect(await project.run(['test'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/\n3 passed, 0 failed\.\n$/),
    stderr: '',
  });
  expect(existsSync(join(project.folder, '.lakeweir'))).toBe(false);
}, 60_000);

const COLUMNS = { id: 'string', a: 'long', b: 'decimal(12,2)', c: 'int' };

test('each difference is shown with its line', async () => {
  const project = new Project({
    ...pairsWith({}, { columns: COLUMNS }),
    entities: { e: { columns: { n: 'int' } } },
  });
  project.file(
    'a.test.yaml',
    `tests:
  - name: values
    steps:
      - write: t
        rows: [{id: p, a: 9007199254740993, b: 1.5}, {id: 007, a: 1, b: 2}]
      - expect: tuples.m
        rows:
          - {id: p, a: 9007199254740992, b: 1.50}
          - {id: 007, c: null}
          - {id: r}
  - name: order
    steps:
      - {write: t, rows: [{id: p, a: 1, b: 1}, {id: q, a: 1, b: 1}]}
      - {expect: tuples.m, rows: [{id: q}, {id: p}]}
  - name: surprises
    steps:
      - {write: t, rows: [{id: p, a: 1, b: 1}, {id: q, d: 1}]}
      - {expect: tuples.m, rows: []}
      - {ingest: e, asOf: 2026-03-05, files: {x.csv: "n\\nten\\n"}}
      - {ingest: e, asOf: 2026-03-04, files: {y.csv: "n\\n1\\n1\\n2\\n"}, held: ten}
      - {expect: entities.e, rows: [{}, {n: 1}, {n: 1}]}
      - {expect: entities.e, rows: [{m: null}, {n: 1}, {n: 1}]}
`,
  );
  const { code, stdout } = await project.run(['test']);
  expect(code).toBe(1);
  expect(stdout.split('\n')).toEqual(
    [
      /^FAIL values/,
      /a.test.yaml line 8, tuples.m: a is 9007199254740993, not 9007199254740992 in \{"id":"p"/,
      /line 10, tuples.m: missing \{"id":"r"\}/,
      /^FAIL order/,
      /line 14, tuples.m: out of order: here came \{"id":"p"/,
      /^FAIL surprises/,
      /line 18, tuples.m: unexpected \{"id":"p"/,
      /line 19, x.csv is held: .*"ten"/,
      /line 20, no file was held for "ten": all were staged/,
      /line 22, entities.e: there is no column m\. Did you mean n\?/,
      /line 15, dead-letters: unexpected .*there is no column/,
      /^0 passed, 3 failed\.$/,
      /^$/,
    ].map((line) => expect.stringMatching(line)),
  );
}, 60_000);

test('a held file is not blamed on a later one whose name ends like it', async () => {
  const project = new Project({ entities: { e: { columns: { n: 'int' } } } });
  project.file(
    'a.test.yaml',
    `tests:
  - name: apart
    steps:
      - {ingest: e, asOf: 2026-03-05, files: {a.csv: "n\\nten\\n"}, held: ten}
      - {ingest: e, asOf: 2026-03-04, files: {data.csv: "n\\n1\\n"}}
`,
  );
  expect(await project.json('test')).toMatchObject([{ passed: true }]);
});

test('a long wait expires each value when it is due', async () => {
  const project = new Project(
    pairsWith({ watch: ['a', 'b', 'c'], lifetime: '5m' }, { columns: COLUMNS }),
  );
  project.file(
    'a.test.yaml',
    `tests:
  - name: apart
    steps:
      - {write: t, rows: [{id: p, a: 1}]}
      - wait: 1m
      - {write: t, rows: [{id: p, b: 2}]}
      - wait: 30d
      - {expect: expired.m, rows: [{a: 1, b: null}, {a: null, b: 2}]}
`,
  );
  expect(await project.json('test')).toEqual([
    { file: 'a.test.yaml', name: 'apart', passed: true, failures: [] },
  ]);
});

test.each([
  [
    '{expect: tuple.m, rows: []}',
    'line 4, tests.0.steps.0.expect: There is no result "tuple.m". Did you mean tuples.m?',
  ],
  ['{expect: tuples.m}', 'A step with expect needs rows.'],
  ['{expect: tuples.m, rows: [], wait: 1s}', 'A step has one of write,'],
  ['{expect: tuples.m, rows: [5]}', 'A row is written like'],
  ['{wait: 1s}', 'The test expects nothing'],
  ['{ingest: e, files: {../x.csv: a}, held: x}', "A file's name has no folder."],
])('the step %s is refused', async (step, message) => {
  const project = new Project(pairsWith({}));
  project.file('a.test.yaml', `tests:\n  - name: x\n    steps:\n      - ${step}\n`);
  expect(await project.run(['test'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  });
});

test('files, writes and triggers meet through the joins', async () => {
  const sources = [{ entity: 'shifts', map: { id: 'id', b: 'b' } }];
  const project = new Project({
    ...pairsWith({ lifetime: '5m' }, { sources }),
    entities: {
      shifts: { mode: 'intraday', columns: { id: 'string', b: 'int' } },
      pairs: { source: 'tuples.m' },
      lone: { source: 'expired.m' },
    },
    localTables: { local: { source: 'pairs', trigger: 'staged', database: 'sqlite:live.db' } },
  });
  project.file('shifts.csv', 'id,b\np,2\nq,3\n');
  project.file(
    'a.test.yaml',
    `tests:
  - name: chain
    steps:
      - {write: t, rows: [{id: p, a: 1}]}
      - {ingest: shifts, files: [shifts.csv]}
      - {expect: localTables.local, rows: [{id: p, a: 1, b: 2}]}
      - wait: 1h
      - {expect: entities.lone, rows: [{id: q, b: 3}]}
`,
  );
  expect(await project.json('test')).toMatchObject([{ failures: [] }]);
  expect(existsSync(join(project.folder, 'live.db'))).toBe(false);
});
