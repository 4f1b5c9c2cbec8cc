import { expect, test } from 'vitest';
import { didYouMean } from '../../src/diagnostics/wording.js';

test.each([
  ['presure', 'pressure'],
  ['temp', 'temperature'],
  ['TEMP', 'temperature'],
  ['devic', 'device'],
  ['devce', 'device'],
])('%s is taken for %s', (wrong, meant) => {
  const names = ['device', 'device_id', 'temperature', 'pressure'];
  expect(didYouMean(wrong, names)).toBe(` Did you mean ${meant}?`);
});
