// `npm start`: the whole flow on real data. With --kafka it runs on a broker and a registry.
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { tellStory } from './demo/story.js';
import { CLI, heading, say, Terminal } from './demo/terminal.js';

const ROOT = resolve(import.meta.dirname, '..');
const TOPOLOGY = 'topology/seattle/lakeweir.yaml';
const onKafka = process.argv.includes('--kafka');
const folder = join(ROOT, '.lakeweir', onKafka ? 'demo-kafka' : 'demo');

function play(topology: string): void {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const terminal = new Terminal(folder);
  terminal.save('lakeweir.yaml', topology);
  console.log(`Lakeweir on NOAA's weather data for Seattle, as ${TOPOLOGY} sets it up.`);
  tellStory(terminal);
}

const topology = readFileSync(join(ROOT, TOPOLOGY), 'utf8');
if (onKafka) await (await import('./demo/with-kafka.js')).withKafka(topology, play);
else play(topology);

// The broker has stopped by now, and the lake needs none.
const needingTheLog = `
lakeweir populate daily    # loads again what the clear took
lakeweir status`;
heading('Try next');
say(`alias lakeweir="${CLI}"
cd "${relative(process.env.INIT_CWD ?? '.', folder)}"
lakeweir query "SELECT weather, count(*) AS days FROM days GROUP BY weather"
lakeweir view daily --filter "precipitation>45"${onKafka ? '' : needingTheLog}
lakeweir init --help       # for a topology of your own; topology/ has three more examples`);
