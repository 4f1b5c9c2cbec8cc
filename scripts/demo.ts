// `npm start`: the whole flow on real data. With --kafka it runs on a broker and a registry.
import { deepStrictEqual } from 'node:assert';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { CLI, confirm, heading, say, Terminal } from './demo/terminal.js';
import { readingsOf, SENSORS, seattleHours } from './seattle-data.js';

const ROOT = resolve(import.meta.dirname, '..');
const onKafka = process.argv.includes('--kafka');
const folder = join(ROOT, '.lakeweir', onKafka ? 'demo-kafka' : 'demo');

function play(topology: string): void {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'lakeweir.yaml'), topology);
  const terminal = new Terminal(folder);

  heading("Three sensors report on their own: NOAA's hourly normals for Seattle");
  for (const sensor of SENSORS) {
    writeFileSync(join(folder, `${sensor}.jsonl`), readingsOf(sensor));
    terminal.show(['write', 'weather', `${sensor}.jsonl`]);
  }
  terminal.show(['run', '--drain']);
  terminal.show(['read', 'tuples.complete_hour'], 4);
  const tuples = terminal
    .rows(['read', 'tuples.complete_hour'])
    .map(({ _id, date, ...readings }) => ({ date: String(date).slice(0, 19), ...readings }))
    .sort((a, b) => a.date.localeCompare(b.date));
  deepStrictEqual(tuples, seattleHours());
  confirm(`The ${tuples.length.toLocaleString('en')} tuples equal the source's rows.`);
}

const topology = readFileSync(join(ROOT, 'topology/seattle/lakeweir.yaml'), 'utf8');
if (onKafka) {
  const { withKafka } = await import('./demo/with-kafka.js');
  await withKafka(topology, play);
  heading('Try next');
  say('npm run kafka    # keeps a broker and a registry running for your own topology');
} else {
  play(topology);
  heading('Try next');
  say(`alias lakeweir="${CLI}"\ncd ${relative(ROOT, folder)}\nlakeweir status`);
}
