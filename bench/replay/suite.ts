import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { Project } from '../harness/project.js';
import { readingLines, readingsTopology } from '../harness/readings.js';
import { onServers, type Servers } from '../harness/servers.js';
import type { CaseResult, Suite, SuiteOptions } from '../harness/suite.js';

const WRITES = 4_000_000;
const SENSORS = ['a', 'b', 'c', 'd'];

/** Timed after the replay, with no peer. */
const OTHER_COMMANDS = {
  // It fails unless every replayed tuple is a live one, and the other way round.
  diff: ['replay', 'ready', '--diff'],
  explain: ['explain', 'ready', 'k0'],
  record: ['record', 'all.rec'],
  load: ['--topology', 'laptop.yaml', '--data', 'laptop', 'load', 'all.rec'],
};

/** Both sides are whole commands, start-up included. The live one always runs, since it makes the log. */
async function runCase(
  name: string,
  kafka: Servers | undefined,
  { scale, scratch }: SuiteOptions,
): Promise<CaseResult> {
  const keys = Math.ceil((WRITES * scale) / SENSORS.length);
  const topology = readingsTopology(SENSORS);
  const project = await Project.create(scratch, { ...topology, kafka });
  await project.file('laptop.yaml', stringify({ name: project.name, ...topology }));
  const writes = await project.file('writes.jsonl', readingLines(keys, SENSORS));
  await project.command('write', 'readings', writes);

  const live = await project.command('run', '--drain');
  const replay = await project.command('replay', 'ready', '--json', '--output', 'tuples.jsonl');
  if (JSON.parse(replay.stdout).tuples !== keys)
    throw new Error(`Expected ${keys} tuples: ${replay.stdout}`);
  const details: Record<string, number> = {};
  for (const [command, args] of Object.entries(OTHER_COMMANDS))
    details[`${command}Seconds`] = Number((await project.command(...args)).seconds.toFixed(2));
  details.recordingBytes = (await stat(join(project.folder, 'all.rec'))).size;
  return {
    ...{ case: name, count: keys * SENSORS.length, unit: 'writes', target: 1 },
    ...{ peerName: 'the live run', lakeweir: replay, peer: live, details },
  };
}

export const suite: Suite = {
  cases: ['embedded', 'kafka-avro'],
  run: (options) =>
    onServers(options.cases, async (name, servers) =>
      runCase(name, name === 'embedded' ? undefined : await servers(), options),
    ),
};
