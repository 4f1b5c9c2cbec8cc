import { mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { drain } from '../monitor/scenario.js';
import { Project } from '../support/project.js';

test('a worker removes the scratch folders that a killed process left over a day ago', async () => {
  const workspace = new Project({
    tables: { t: { columns: { a: 'int' } } },
    monitors: { m: { table: 't', watch: ['a'] } },
  }).workspace();
  const tmp = join(workspace.dataFolder, 'tmp');
  const hoursOld = { 'spill-old': 25, 'copy-old': 25, 'spill-new': 23, 'entity-orders': 25 };
  for (const [name, hours] of Object.entries(hoursOld)) {
    mkdirSync(join(tmp, name, 'part'), { recursive: true });
    const changed = new Date(Date.now() - hours * 3_600_000);
    utimesSync(join(tmp, name), changed, changed);
  }
  await drain(workspace);
  expect(readdirSync(tmp).sort()).toEqual(['entity-orders', 'spill-new']);
});
