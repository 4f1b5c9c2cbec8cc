import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { validateTopology } from '../../src/app/validate-topology.js';
import { Workspace } from '../../src/app/workspace.js';
import { createLogger } from '../../src/diagnostics/logger.js';
import { parseTopology } from '../../src/topology/load-topology.js';
import { scratchFolder } from '../support/project.js';
import { filesUnder, PAGES } from './pages.js';

/** `validate` connects to nothing, so these need not exist. */
const ENVIRONMENT = {
  KAFKA_BROKERS: 'localhost:9092',
  KAFKA_PASSWORD: 'secret',
  REGISTRY_PASSWORD: 'secret',
  ORDERS_DB: 'sqlite:orders.db',
};

const shown = PAGES.flatMap(({ path, blocks }) =>
  blocks
    // test/replay/topology-tests.test.ts runs those that are topology tests.
    .filter(({ language, text }) => language === 'yaml' && !text.startsWith('tests:'))
    .map(({ text }, at) => ({
      place: `${path}, example ${at + 1}`,
      text: /^name:/m.test(text) ? text : `${text}name: excerpt\n`,
    })),
);

const shipped = ['topology', 'examples']
  .flatMap((folder) => filesUnder(folder, 'lakeweir.yaml'))
  .map((place) => ({ place, text: readFileSync(place, 'utf8') }));

test.each([...shown, ...shipped])('the topology in $place is valid', async ({ place, text }) => {
  const workspace = new Workspace({
    topology: parseTopology(text, place, ENVIRONMENT),
    dataFolder: scratchFolder(),
    logger: createLogger('silent'),
  });
  onTestFinished(() => workspace.close());
  await expect(validateTopology(workspace)).resolves.toBeUndefined();
});
