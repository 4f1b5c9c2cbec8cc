import { expect, test } from 'vitest';
import { COMMAND_WALKS } from './command-walks.js';
import { grantingAcls, KAFKA_WALKS } from './kafka-walks.js';
import { LIBRARY_WALKS } from './library-walks.js';
import { PAGES } from './pages.js';
import { blocksOf, blockWith } from './steps.js';

const RUNNABLE = /^(console|sh|bash|shell|ts|typescript|js|javascript)$/;

/** By the reason why no test here runs them. */
const NOT_RUN = {
  'They need Docker.': [
    blockWith('docs/operations.md', 'docker build'),
    blockWith('docs/operations.md', 'docker compose'),
  ],
  'They run the tests or belong in one. .ci/run has npm start, npm test, npm link and chaos.': [
    blockWith('README.md', 'npm start'),
    ...blocksOf('docs/testing.md'),
    ...blocksOf('docs/guarantees.md'),
  ],
  'The benchmarks take over an hour.': blocksOf('docs/performance.md'),
};

test('every block of commands or code in the manual is run, or has a reason not to be', () => {
  const walks = [...COMMAND_WALKS, ...LIBRARY_WALKS, ...KAFKA_WALKS];
  const steps = [...walks.flatMap((walk) => walk.steps), ...grantingAcls('anyone')];
  const known = new Set([...steps.map(({ block }) => block), ...Object.values(NOT_RUN).flat()]);
  const left = PAGES.flatMap(({ path, blocks }) =>
    blocks
      .filter((block) => RUNNABLE.test(block.language) && !known.has(block))
      .map(({ text }) => `${path}: ${text}`),
  );
  expect(left).toEqual([]);
});
