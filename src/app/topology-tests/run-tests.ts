import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { LakeweirError } from '../../diagnostics/errors.js';
import type { Logger } from '../../diagnostics/logger.js';
import { quoted } from '../../diagnostics/wording.js';
import { parseInstant } from '../../time/iso-time.js';
import { loadTopology } from '../../topology/load-topology.js';
import type { Topology } from '../../topology/topology-schema.js';
import { compareRows, type Difference } from './compare-rows.js';
import { Results } from './results.js';
import { OUTSIDE_SETTINGS, Sandbox } from './sandbox.js';
import { readTestFile, type Step, type TopologyTest } from './test-file.js';

export interface TestOutcome {
  readonly file: string;
  readonly name: string;
  readonly passed: boolean;
  readonly failures: readonly { readonly line: number; readonly message: string }[];
}

const TEST_FILE = /\.test\.ya?ml$/;

/** A topology without its brokers, bucket and databases, whose variables then need not be set. */
export const loadTopologyForTests = (file: string): Topology =>
  loadTopology(file, process.env, OUTSIDE_SETTINGS);

export function testFilesBeside(topologyFile: string): string[] {
  const folder = dirname(topologyFile);
  const names = readdirSync(folder).filter((name) => TEST_FILE.test(name));
  if (names.length > 0) return names.sort().map((name) => join(folder, name));
  throw new LakeweirError(
    `There is no *.test.yaml beside ${topologyFile}. Add one, or name the files to run.`,
  );
}

function heldDifferences(reasons: readonly string[], held: string | undefined): Difference[] {
  if (held === undefined) return reasons.map((message) => ({ message }));
  if (reasons.some((reason) => reason.includes(held))) return [];
  return [
    { message: `no file was held for ${quoted(held)}: ${reasons.join('; ') || 'all were staged'}` },
  ];
}

async function runStep(
  step: Step,
  sandbox: Sandbox,
  results: Results,
  folder: string,
): Promise<Difference[]> {
  const { write, publish, ingest, wait, populate, expect, rows = [], records = [] } = step;
  if (write !== undefined) await sandbox.write(write, rows);
  if (publish !== undefined) await sandbox.publish(publish, records);
  if (wait !== undefined) await sandbox.wait(wait);
  if (populate !== undefined) await sandbox.populate(populate);
  if (ingest !== undefined)
    return heldDifferences(await sandbox.ingest(ingest, step, folder), step.held);
  if (expect === undefined) return [];
  await sandbox.settle();
  return compareRows(rows, await results.read(expect), sandbox.workspace.topology.timezone).map(
    ({ row, message }) => ({ row, message: `${expect}: ${message}` }),
  );
}

/** `lineOf` takes a path within the test. */
async function runTest(
  { steps }: TopologyTest,
  sandbox: Sandbox,
  folder: string,
  lineOf: (...path: PropertyKey[]) => number,
): Promise<TestOutcome['failures']> {
  const results = new Results(sandbox.workspace);
  const failures: { line: number; message: string }[] = [];
  // A mistyped write would otherwise pass any test that expects no tuple.
  const noDeadLetters = { expect: 'dead-letters', rows: [] };
  for (const [index, step] of [...steps, noDeadLetters].entries()) {
    const path = step === noDeadLetters ? [] : ['steps', index];
    try {
      for (const { row, message } of await runStep(step, sandbox, results, folder))
        failures.push({
          line: lineOf(...path, ...(row === undefined ? [] : ['rows', row])),
          message,
        });
    } catch (error) {
      if (!(error instanceof LakeweirError)) throw error;
      return [...failures, { line: lineOf(...path), message: error.message }];
    }
  }
  return failures;
}

/** Runs each test on an empty log and lake of its own. Every file is checked before the first runs. */
export async function* runTopologyTests(
  topology: Topology,
  files: readonly string[],
  logger: Logger,
): AsyncGenerator<TestOutcome> {
  for (const { file, tests, lineOf } of files.map((file) => ({
    file,
    ...readTestFile(file, topology),
  }))) {
    for (const [index, test] of tests.entries()) {
      const sandbox = new Sandbox(topology, logger, Number(parseInstant(test.start) / 1000n));
      const running = runTest(test, sandbox, dirname(file), (...path) =>
        lineOf(['tests', index, ...path]),
      );
      const failures = await running.finally(() => sandbox.close());
      yield { file, name: test.name, passed: failures.length === 0, failures };
    }
  }
}
