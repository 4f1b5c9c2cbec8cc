import { randomBytes } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { stringify } from 'yaml';
import { startKafka } from '../../test/services/kafka.js';
import { startRegistry } from '../../test/services/registry.js';
import { lakeweirArgs } from '../harness/lakeweir.js';
import type { CaseResult, Suite, SuiteOptions } from '../harness/suite.js';
import { measureCommand } from '../harness/usage.js';

const WRITES = 4_000_000;
const COLUMNS = ['a', 'b', 'c', 'd'];
const PENDING_KEYS = 10_000;

const TOPOLOGY = {
  tables: {
    readings: {
      key: ['id'],
      columns: { id: 'string', ...Object.fromEntries(COLUMNS.map((name) => [name, 'double'])) },
    },
  },
  monitors: { ready: { table: 'readings', watch: COLUMNS } },
};

/** A block of keys gets one column after another, so all of its keys are pending together. */
function* writeLines(keys: number): Generator<string> {
  for (let first = 0; first < keys; first += PENDING_KEYS) {
    const block = Array.from(
      { length: Math.min(PENDING_KEYS, keys - first) },
      (_, at) => first + at,
    );
    for (const [index, column] of COLUMNS.entries())
      yield block
        .map(
          (key) => `{"id":"k${key}","${column}":${((key * 7919 + index * 31) % 100_000) / 100}}\n`,
        )
        .join('');
  }
}

/** Both sides are whole commands, start-up included. The live one always runs, since it makes the log. */
async function runCase(
  name: string,
  kafka: object | undefined,
  { scale, scratch }: SuiteOptions,
): Promise<CaseResult> {
  const cwd = join(scratch, name);
  const keys = Math.ceil((WRITES * scale) / COLUMNS.length);
  const lakeweir = (...args: string[]): ReturnType<typeof measureCommand> =>
    measureCommand(process.execPath, lakeweirArgs(...args), { cwd });
  const topology = { name: `bench_${randomBytes(4).toString('hex')}`, ...TOPOLOGY };
  await mkdir(cwd);
  await writeFile(join(cwd, 'lakeweir.yaml'), stringify({ ...topology, kafka }));
  await writeFile(join(cwd, 'laptop.yaml'), stringify(topology));
  await pipeline(writeLines(keys), createWriteStream(join(cwd, 'writes.jsonl')));
  await lakeweir('write', 'readings', 'writes.jsonl');

  const { stdout: _, ...live } = await lakeweir('run', '--drain');
  const { stdout, ...replay } = await lakeweir(
    'replay',
    'ready',
    '--json',
    '--output',
    'tuples.jsonl',
  );
  if (JSON.parse(stdout).tuples !== keys) throw new Error(`Expected ${keys} tuples: ${stdout}`);
  const others = {
    // It fails unless every replayed tuple is a live one, and the other way round.
    diff: ['replay', 'ready', '--diff'],
    explain: ['explain', 'ready', 'k0'],
    record: ['record', 'all.rec'],
    load: ['--topology', 'laptop.yaml', '--data', 'laptop', 'load', 'all.rec'],
  };
  const details: Record<string, number> = {};
  for (const [command, args] of Object.entries(others))
    details[`${command}Seconds`] = (await lakeweir(...args)).seconds;
  details.recordingBytes = (await stat(join(cwd, 'all.rec'))).size;
  const count = keys * COLUMNS.length;
  return {
    case: name,
    count,
    unit: 'writes',
    target: 1,
    peerName: 'the live run',
    lakeweir: replay,
    peer: live,
    details,
  };
}

export const suite: Suite = {
  cases: ['embedded', 'kafka-avro'],

  async *run(options) {
    if (options.cases.includes('embedded')) yield await runCase('embedded', undefined, options);
    if (!options.cases.includes('kafka-avro')) return;
    const kafka = await startKafka();
    try {
      const registry = await startRegistry();
      const settings = { brokers: kafka.brokers, schemaRegistry: registry.url };
      yield await runCase('kafka-avro', settings, options).finally(() => registry.stop());
    } finally {
      await kafka.stop();
    }
  },
};
