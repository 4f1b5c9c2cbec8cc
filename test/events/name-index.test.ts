import { expect, test } from 'vitest';
import { JsonScanner } from '../../src/events/json-scanner.js';
import { NameIndex } from '../../src/events/name-index.js';

function numberOf(index: NameIndex, spelling: string): number {
  const [scanner, bytes] = [new JsonScanner(), Buffer.from(`{"${spelling}":1}`)];
  scanner.open(bytes, 0, bytes.length);
  scanner.nextField();
  return index.numberOf(scanner);
}

function indexOf(names: readonly string[]): NameIndex {
  const index = new NameIndex();
  for (const name of names) index.add(name);
  return index;
}

test.each([
  ['é', 1],
  ['\\u00e9', 1],
  ['\\\\n', 2],
  ['\\n', -1],
  ['', -1],
  ['A', -1],
])('the name spelled %j is number %d', (spelling, number) => {
  expect(numberOf(indexOf(['a', 'é', '\\n']), spelling)).toBe(number);
});

test('names are told apart where there are so many that hashes collide', () => {
  const names = Array.from({ length: 200_000 }, (_, number) => `sensor_${number}`);
  const index = indexOf(names.slice(0, 100_000));
  const wrong = names.filter((name, at) => numberOf(index, name) !== (at < 100_000 ? at : -1));
  expect(wrong).toEqual([]);
});
