import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import avsc from 'avsc';
import { expect, test } from 'vitest';
import { EMBEDDED } from '../support/project.js';
import { LibraryProject, ROOT, startProgram } from './library-project.js';

const columns = { id: 'string', a: 'long', b: 'decimal(8,2)', at: 'timestamp', class: 'boolean' };
const TOPOLOGY = {
  tables: {
    a_b: { key: ['id'], columns, comment: 'Ends */ early\non two lines' },
    aB: { columns: { n: 'int' } },
  },
  monitors: { ready: { table: 'a_b', watch: ['a', 'b'] } },
};

const PROGRAM = `
import { connect } from 'lakeweir';
import type { Topology } from './lakeweir-types/topology.js';

const client = await connect<Topology>();
const writer = await client.writer('a_b');
await writer.write({ id: 'x', a: 1n, b: '1.50', at: new Date(), class: null });
await (await client.writer('aB')).write({ n: 1 });
// @ts-expect-error no such table
await client.writer('c');
// @ts-expect-error the key is missing
await writer.write({ a: 1 });
// @ts-expect-error a decimal is a string
await writer.write({ id: 'x', b: 1.5 });
// @ts-expect-error no such column
await writer.writeAll([{ id: 'x', c: 1 }]);
// @ts-expect-error no such entity
await client.announce('orders', 'a.csv');
// @ts-expect-error no such local table
await client.populate('orders');
for await (const tuple of client.tuples('ready', { group: 'g' })) {
  tuple satisfies { id: string; a: bigint; b: string; at: string | null; _id: string };
  // @ts-expect-error an unwatched column may be null
  tuple.at satisfies string;
}
client.expired('ready', { group: 'g' }).observe().subscribe(({ value }) => {
  value._missing satisfies readonly ('a' | 'b')[];
  // @ts-expect-error a watched column may be missing
  value.a satisfies bigint;
});
for await (const [letter] of client.events('dead-letters', { group: 'g' }).batches()) {
  letter?.reason satisfies string | undefined;
  // @ts-expect-error no such field
  letter?.rows;
}
for await (const tuple of (await connect()).tuples('any', { group: 'g' })) tuple._id satisfies string;
`;

test('the generated types take right calls and refuse wrong ones', async () => {
  const project = new LibraryProject(EMBEDDED, TOPOLOGY);
  await project.ok(['types']);
  const compilerOptions = {
    strict: true,
    exactOptionalPropertyTypes: true,
    noEmit: true,
    module: 'nodenext',
    target: 'es2022',
    types: ['node'],
    typeRoots: [join(ROOT, 'node_modules/@types')],
  };
  project.file('tsconfig.json', JSON.stringify({ compilerOptions }));
  project.file('program.ts', PROGRAM);
  const { outcome } = startProgram(join(ROOT, 'node_modules/.bin/tsc'), [], project.folder);
  expect(await outcome).toMatchObject({ code: 0, stdout: '' });
});

test('the schemas are Avro, and --check finds files that are out of date', async () => {
  const project = new LibraryProject(EMBEDDED, TOPOLOGY);
  const [{ files } = {}] = await project.json('types', '--out', 'made/here');
  expect(files).toEqual(
    expect.arrayContaining([
      'writes.a_b.avsc',
      'tuples.ready.avsc',
      'expired.ready.avsc',
      'DeadLetter.avsc',
    ]),
  );
  const schemaIn = (name: string): avsc.Type =>
    avsc.Type.forSchema(JSON.parse(readFileSync(join(project.folder, 'made/here', name), 'utf8')));
  expect(schemaIn('writes.aB.avsc').toBuffer({ n: 1 }).toString('hex')).toBe('0202');
  expect(schemaIn('tuples.ready.avsc').isValid({ id: 'x', a: 1 })).toBe(false);

  const check = ['types', '--out', 'made/here', '--check'];
  expect(await project.ok(check)).toBe('made/here is up to date.\n');
  project.setTopology({
    ...TOPOLOGY,
    tables: { ...TOPOLOGY.tables, aB: { columns: { n: 'long' } } },
  });
  const refusal = { code: 1, stderr: expect.stringContaining('in topology.d.ts, writes.aB.avsc.') };
  expect([await project.run(check), await project.run(check)]).toMatchObject([refusal, refusal]);
});
