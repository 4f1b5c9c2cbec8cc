import { ORDERS, ORDERS_SECTIONS } from './command-walks.js';
import { blockWith, INSTALLED, running, type Step, saving, type Walk } from './steps.js';

/** A TypeScript block, with what its page leaves to the reader. */
interface Program {
  /** A text that only this block has. */
  readonly having: string;
  /** Commands to run first. */
  readonly given?: string;
  /** Code around the block. */
  readonly before?: string;
  readonly after?: string;
  /** Commands that show what it did. */
  readonly shown?: string;
  readonly printed: string;
}

const CONNECTED = `import { connect } from 'lakeweir';
import type { Topology } from './lakeweir-types/topology.js';
const plant = await connect<Topology>();`;
const TSC = `"$REPOSITORY"/node_modules/.bin/tsc --strict --module nodenext --target es2022 --lib es2022 --types node *.ts`;

/** A monitor that holds one value of a column, so that a second one expires it at once. */
const SHORT_QUEUE = '    maxQueue: 1\n';

function walk(path: string, programs: readonly Program[]): Walk {
  const sources = programs.map(({ having, before = '', after = 'await plant.close();' }, at) => {
    const { text } = blockWith(path, having);
    const parts = text.includes('connect<') ? [before, text] : [CONNECTED, before, text, after];
    return saving(`${at}.ts`, `${parts.join('\n')}\n`);
  });
  const runs = programs.flatMap(({ having, given = '', shown = '', printed }, at): Step[] => [
    { command: given },
    { command: `node ${at}.js\n${shown}`, printed, block: blockWith(path, having) },
  ]);
  const steps = [
    INSTALLED,
    running(blockWith('docs/producers.md', 'npx lakeweir init')),
    saving('lakeweir.yaml', SHORT_QUEUE + ORDERS_SECTIONS),
    ...sources,
    { command: `lakeweir types; ${TSC}` },
    ...runs,
  ];
  return { name: `${path}, the library`, steps };
}

const PRESS = `const press = await plant.writer('press');`;
const LAND = '.lakeweir/lake/SDL/Land/orders';
const writesOf = (device: string): string => `lakeweir read writes.press --json | grep ${device}`;

const PRODUCERS: readonly Program[] = [
  {
    having: 'connect<',
    shown: writesOf('p1'),
    printed: '{"device":"p1","temperature":71.5}\n',
  },
  {
    having: 'writeAll',
    before: `${PRESS} const readings = [{ device: 'p1', pressure: 2.4 }, { device: 'p2' }];`,
    after: 'console.log(count); await plant.close();',
    printed: '2\n',
  },
  {
    having: 'room()',
    before: `${PRESS} const readings = [{ device: 'p3', pressure: 3 }], report = console.log;`,
    shown: writesOf('p3'),
    printed: '{"device":"p3","pressure":3}\n',
  },
  {
    having: 'plant.run(',
    shown: 'lakeweir read tuples.press_ready --json',
    printed: '{"device":"p1","temperature":71.5,"pressure":2.4,…}\n',
  },
  {
    having: 'announce',
    given: `${ORDERS}; mkdir -p ${LAND}; mv orders_*.csv ${LAND}`,
    shown: 'lakeweir run --drain; lakeweir ledger --batches --json',
    printed: '{…"mode":"intraday"…"staged":3,…}\n',
  },
  {
    having: 'populate',
    before: 'void plant.run();',
    after: 'console.log(inserted, removed); await plant.close();',
    printed: '3 3\n',
  },
];

const written = (...rows: string[]): string =>
  `printf '%s\\n' device,temperature,pressure ${rows.join(' ')} | lakeweir write press; lakeweir run --drain`;
/** A handler that prints what it gets, and then ends the stream. */
const handler = (name: string, parameters: string, end = 'void plant.close()'): string =>
  `async function ${name}(...given: [${parameters}]) { console.log(JSON.stringify(given)); ${end}; }`;

const CONSUMERS: readonly Program[] = [
  {
    having: 'connect<',
    given: written('p1,71.5,2.4'),
    before: handler('save', 'string, string, number', 'process.kill(process.pid)'),
    printed: '["press_ready-…","p1",71.5]\n',
  },
  {
    having: 'batches()',
    given: written('p2,64,3.1'),
    before: handler('insertAll', 'readonly { device: string }[]'),
    printed: '[[{"device":"p2","temperature":64,"pressure":3.1,"operator":null,"_id":"…"}]]\n',
  },
  {
    having: 'observe',
    given: written('p3,1,', 'p3,2,'),
    before: handler('alert', 'string, readonly string[]'),
    after: '',
    printed: '["p3",["pressure"]]\n',
  },
  {
    having: 'audit.diqm',
    given: `printf 'order_id,amount\\nA1,lots\\n' > bad.csv; ! lakeweir ingest orders bad.csv`,
    before: handler('notify', 'string'),
    printed: '["bad.csv: …lots…"]\n',
  },
];

export const LIBRARY_WALKS: readonly Walk[] = [
  walk('docs/producers.md', PRODUCERS),
  walk('docs/consumers.md', CONSUMERS),
];
