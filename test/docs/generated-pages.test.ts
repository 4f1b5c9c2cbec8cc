import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { GENERATED_PAGES, regenerated } from '../../scripts/docs/generated-pages.js';

test.each(GENERATED_PAGES)('$path agrees with its definitions', (page) => {
  expect(readFileSync(page.path, 'utf8'), 'Run "npm run docs".').toBe(regenerated(page));
});
