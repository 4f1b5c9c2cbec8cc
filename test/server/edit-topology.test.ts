import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { editTopology, type MonitorEdit } from '../../src/app/editing/edit-topology.js';

const FILE = `# The plant.
name: plant            # also the prefix

tables:
    press:
        key: [at]
        columns:
            at: { type: timestamp, round: 1s }
            heat: double   # Celsius

# What we wait for.
monitors:
    ready:
        table: press
        watch: [heat] # one sensor
        lifetime: 5m
`;
const READY = {
  isNew: false,
  name: 'ready',
  table: 'press',
  watch: ['heat'],
  deleteOnGet: true,
  comment: '',
};
const edited = (edit: Partial<MonitorEdit>, text = FILE) =>
  editTopology(text, 'lakeweir.yaml', { ...READY, ...edit });
const columns = (types: Record<string, string>) =>
  Object.entries(types).map(([name, type]) => ({ name, type }));

test.each<[string, Partial<MonitorEdit>, string]>([
  ['nothing', {}, FILE],
  ['what is watched', { watch: [] }, FILE.replace('[heat]', '[]')],
  ['a setting', { deleteOnGet: false }, `${FILE}        deleteOnGet: false\n`],
  [
    'a new monitor',
    { isNew: true, name: 'other' },
    `${FILE}    other:\n        table: press\n        watch: [heat]\n`,
  ],
  [
    'a new column',
    {
      tableEdit: {
        isNew: false,
        key: ['at'],
        columns: columns({ at: 'timestamp', heat: 'double', cost: 'decimal(9,2)' }),
      },
    },
    FILE.replace('Celsius\n', 'Celsius\n            cost: decimal(9,2)\n'),
  ],
])('changing %s leaves every other line as it is', (_, edit, expected) => {
  expect(edited(edit).text).toBe(expected);
  expect(edited(edit, FILE.replaceAll('\n', '\r\n')).text).toBe(expected.replaceAll('\n', '\r\n'));
});

test('starts the sections that a file lacks', () => {
  const tableEdit = { isNew: true, key: [], columns: columns({ heat: 'int' }) };
  expect(edited({ isNew: true, tableEdit }, 'name: plant\n').text).toBe(
    'name: plant\ntables:\n  press:\n    columns:\n      heat: int\nmonitors:\n  ready:\n    table: press\n    watch: [heat]\n',
  );
});

test('any comment stays text', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'a #:\n"\'{[-*&'), minLength: 1 });
  const property = fc.property(text, text, (first, comment) => {
    const { topology } = edited({ comment }, edited({ comment: first }).text);
    expect(topology.monitors.get('ready')!.comment).toBe(comment);
  });
  await fc.assert(property, { seed: 7, numRuns: 30 });
});

test.each<[Partial<MonitorEdit>, RegExp]>([
  [{ isNew: true }, /already a monitor ready/],
  [{ table: 'oven' }, /would drop the values that wait/],
  [{ name: 'other' }, /no monitor other/],
  [{ watch: ['heta'] }, /Did you mean heat/],
  [{ comment: `\${PATH}` }, /environment variable/],
  [
    { tableEdit: { isNew: true, key: [], columns: columns({ heat: 'int' }) } },
    /already a table press/,
  ],
])('refuses %j', (edit, message) => {
  expect(() => edited(edit)).toThrow(message);
});

test('the YAML to deploy holds only the edit', () => {
  expect(edited({ watch: [] }).excerpt).toBe(
    'monitors:\n  ready:\n    table: press\n    watch: []\n    lifetime: 5m\n',
  );
});
