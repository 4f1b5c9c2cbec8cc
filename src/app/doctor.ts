import { mkdir, mkdtemp, rm, statfs, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { openRegistry } from '../client/open-topics.js';
import { examine, type Finding, isProblem, type Verdict } from '../diagnostics/finding.js';
import { validateTopology } from './validate-topology.js';
import type { Workspace } from './workspace.js';

const GIB = 2 ** 30;

async function checkFolder(folder: string): Promise<Verdict[]> {
  await mkdir(folder, { recursive: true });
  const trial = await mkdtemp(join(folder, '.doctor-'));
  await writeFile(join(trial, 'trial'), 'trial', { flush: true }).finally(() =>
    rm(trial, { recursive: true }),
  );
  const { bavail, bsize } = await statfs(folder);
  const freeGib = (bavail * bsize) / GIB;
  const free = `${freeGib.toFixed(1)} GiB free`;
  return [freeGib < 1 ? ['warning', `It has only ${free}.`] : ['ok', `Writable, with ${free}.`]];
}

async function checkKafka(workspace: Workspace): Promise<Finding[]> {
  const { kafka } = workspace.topology;
  if (!kafka) {
    return examine('log', 'embedded', async () => {
      await workspace.topics();
      return 'It opens.';
    });
  }
  const { withClusterChecks } = await import('./kafka-needs.js');
  let findings: Finding[] = [];
  const unusableSettings = await examine('kafka', 'settings', async () => {
    findings = await withClusterChecks(workspace, kafka, (checks) => checks.findings());
    return [];
  });
  return [...unusableSettings, ...findings];
}

async function checkRegistry(workspace: Workspace): Promise<Finding[]> {
  const settings = workspace.topology.kafka?.schemaRegistry;
  if (!settings) return [];
  return examine('registry', settings.url, async () => {
    await (await openRegistry(workspace))!.check();
    return settings.authorization && !/^https/i.test(settings.url)
      ? [['warning', 'The login crosses the network unencrypted. Use https.']]
      : 'It answers.';
  });
}

/** Validating a topology reads its lake, so a fault there is told once, and the rest waits for its repair. */
async function checkTopologyAndLake(workspace: Workspace): Promise<Finding[]> {
  const { name, entities } = workspace.topology;
  const lakeChecks = entities.size > 0 ? await import('./lake-checks.js') : undefined;
  const lake = (await lakeChecks?.checkLake(workspace)) ?? [];
  if (lake.some(isProblem)) return lake;
  const topology = await examine('topology', name, () =>
    validateTopology(workspace).then(() => 'It is valid.'),
  );
  return [...topology, ...lake, ...((await lakeChecks?.checkLakeUsers(workspace)) ?? [])];
}

/** Checks all that a topology relies on. It is safe beside running workers. */
export async function diagnose(workspace: Workspace): Promise<Finding[]> {
  const { dataFolder } = workspace;
  const folder = await examine('data folder', dataFolder, () => checkFolder(dataFolder));
  if (folder.some(isProblem)) return folder;
  const checks = [checkTopologyAndLake(workspace), checkKafka(workspace), checkRegistry(workspace)];
  return [...folder, ...(await Promise.all(checks)).flat()];
}
