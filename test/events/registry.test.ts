import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { OutageError } from '../../src/diagnostics/errors.js';
import { ConfluentRegistry } from '../../src/events/schema-registry.js';
import { systemClock } from '../../src/time/clock.js';

const record = (name: string, fields: Record<string, unknown>): string =>
  JSON.stringify({
    type: 'record',
    name,
    fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })),
  });
const referring = (...subjects: string[]): object[] =>
  subjects.map((subject) => ({ name: subject, subject, version: 1 }));

/** The tests' real registry has neither references nor other kinds of schema. */
const ANSWERS: Record<string, object> = {
  '/schemas/ids/1': {
    schema: record('Reading', { here: 'Place', there: 'Point' }),
    references: referring('Place', 'Point'),
  },
  '/subjects/Place/versions/1': {
    schema: record('Place', { point: 'Point' }),
    references: referring('Point'),
  },
  '/subjects/Point/versions/1': {
    schema: record('Point', { since: { type: 'int', logicalType: 'date' } }),
  },
  '/schemas/ids/2': { schemaType: 'JSON', schema: '{"type": "string"}' },
  '/schemas/ids/3': { schema: record('Reading', { here: 'Nowhere' }) },
  '/schemas/ids/4': { page: 'Please sign in.' },
};

async function openRegistry(): Promise<ConfluentRegistry> {
  const server = createServer(({ url }, response) => {
    const answer = ANSWERS[url!];
    response.writeHead(answer ? 200 : 404, { 'Content-Type': 'application/json' });
    response.end(JSON.stringify(answer ?? { error_code: 40403, message: 'Schema not found' }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return new ConfluentRegistry(`http://127.0.0.1:${port}`, systemClock);
}

test('a schema may refer to others, and to one of them twice', async () => {
  const fields = await (await openRegistry()).find(1);
  if (typeof fields === 'string') throw new Error(fields);
  expect(fields.map(({ name }) => name)).toEqual(['here', 'there']);
  expect(fields[1]!.branches[0]!.parts!()).toMatchObject([
    { name: 'since', branches: [{ name: 'int', logicalType: 'date' }] },
  ]);
});

test.each([
  [2, 'schema id 2 is not an Avro record'],
  [3, "schema id 3 can't be used: undefined type name: Nowhere"],
  [9, 'schema id 9 is not in the registry'],
])('id %d is of no use: %s', async (id, reason) => {
  expect(await (await openRegistry()).find(id)).toBe(reason);
});

test("an answer that is not a registry's is an outage, so no record becomes a dead letter", async () => {
  await expect((await openRegistry()).find(4)).rejects.toThrow(OutageError);
});
