import { blocksOf, blockWith, running, type Step, saving, stepsOf, type Walk } from './steps.js';

export const ORDERS = `printf 'order_id,amount,status\\nA1,120,paid\\nA2,8,open\\nA3,5,paid\\n' > orders_2026-03-04.csv`;
/** For the topology that `init` writes. */
export const ORDERS_SECTIONS = `
entities:
  orders: {key: [order_id], columns: {order_id: string, amount: int, status: string}}
localTables:
  orders_local: {source: orders}
`;
const INGESTED = `${ORDERS}; lakeweir ingest orders orders_2026-03-04.csv`;
const READINGS = `
printf 'device,temperature,pressure\\np1,71,\\np1,72,\\np1,,3\\np1,,4\\np1,73,\\n' > readings.csv
lakeweir write press readings.csv; lakeweir run --drain
cp lakeweir.yaml laptop.yaml; cp lakeweir.yaml changed.yaml; echo '    onRepeat: replace' >> changed.yaml`;

function onExample(page: string, topologyFrom: string, given: string): Walk {
  const topology = blocksOf(`docs/${topologyFrom}.md`).find(({ language }) => language === 'yaml')!;
  const path = `docs/${page}.md`;
  const steps = [saving('lakeweir.yaml', topology.text), { command: given }, ...stepsOf(path)];
  return { name: path, steps };
}

const inExampleFolder = (example: string): Walk => ({
  name: `topology/${example}/README.md`,
  steps: [
    { command: `cp -r "$REPOSITORY"/topology/${example}/* .` },
    ...stepsOf(`topology/${example}/README.md`),
  ],
});

const curl = (text: string): Step =>
  running(blockWith('docs/api.md', text), { 'localhost:7420': '127.0.0.1:$PORT' });

const API: readonly Step[] = [
  { command: 'lakeweir init' },
  saving('lakeweir.yaml', ORDERS_SECTIONS),
  { command: `${INGESTED}; lakeweir run --port $PORT >/dev/null &` },
  { command: 'until curl -fs 127.0.0.1:$PORT/readyz; do kill -0 $!; sleep 0.1; done' },
  { ...curl('/writes'), printed: /^# (.*)/m.exec(blockWith('docs/api.md', '/writes').text)![1]! },
  { ...curl('/populate'), printed: '{…"status":"completed"…"inserted":3,…}' },
];

/** On the embedded log. The shell has a free port in $PORT. */
export const COMMAND_WALKS: readonly Walk[] = [
  { name: 'README.md', steps: stepsOf('README.md', ['console']) },
  { name: 'docs/tutorial.md', steps: stepsOf('docs/tutorial.md') },
  onExample('files', 'files', `${ORDERS}; mv orders_*.csv orders.csv`),
  onExample('land', 'land', ORDERS),
  onExample('stage', 'land', INGESTED),
  onExample('populate', 'populate', `export ORDERS_DB=sqlite:orders.db; ${INGESTED}`),
  onExample('replay', 'monitors', READINGS),
  { name: 'docs/api.md', steps: API },
  ...['factory', 'retail', 'reconciliation'].map(inExampleFolder),
  {
    name: 'topology/README.md',
    steps: [
      { command: 'export LAKEWEIR_DATA=$PWD; cd "$REPOSITORY"' },
      // The tests run on what it installed.
      running(blockWith('topology/README.md', 'alias'), { 'npm ci': '' }),
      { command: 'lakeweir validate', printed: 'lakeweir.yaml is valid.\n' },
    ],
  },
];
