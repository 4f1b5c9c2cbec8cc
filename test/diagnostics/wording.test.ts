import { expect, test } from 'vitest';
import { didYouMean, withCommas } from '../../src/diagnostics/wording.js';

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

test.each([0, 999, 1000, -1234, 123_456, 1_234_567, 1234.125, Number.MAX_SAFE_INTEGER])(
  '%d has its commas where Intl puts them',
  (count) => expect(withCommas(count)).toBe(count.toLocaleString('en-US')),
);
